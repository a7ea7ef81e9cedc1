// Writing the `figure` settings as YAML and as a command. Users' text is quoted for each.

const ALWAYS_STATED = ["dimensions", "color"]; // unset, these would follow the run and not the page
const TARGET_COMMENT = "  # give its path from the YAML file"; // a run keeps only the file's name

function differingKeys(settings, others) {
  return Object.keys(settings).filter((key) => JSON.stringify(settings[key]) !== JSON.stringify(others[key]));
}

function yamlValue(value) {
  if (Array.isArray(value)) return `[${value.map(yamlValue).join(", ")}]`;
  if (typeof value !== "string") return String(value);
  if (/^[A-Za-z][\w-]*$/.test(value) && value.toLowerCase() !== "null") return value;
  const escaped = (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value).replace(/[\u007f-\u00a0\u2028\u2029\ufeff-\uffff]/g, escaped);
}

function figureYaml(settings, defaults) {
  const differing = differingKeys(settings, defaults);
  const keys = Object.keys(settings).filter((key) => differing.includes(key) || ALWAYS_STATED.includes(key));
  const stated = keys.filter((key) => settings[key] !== null);
  const lines = stated.map((key) => `  ${key}: ${yamlValue(settings[key])}${key === "target" ? TARGET_COMMENT : ""}`);
  return ["figure:", ...lines].join("\n");
}

function shellWord(text) {
  return /^[\w.,/+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

// An empty value unsets what the run has.
function flagsFor(key, value) {
  const flag = key.replaceAll("_", "-");
  if (typeof value === "boolean") return [value ? `--${flag}` : `--no-${flag}`];
  const isTexts = Array.isArray(value) && typeof value[0] === "string";
  return (isTexts ? value : [value ?? ""]).map((item) => `--${flag} ${shellWord(String(item))}`);
}

function figureCommand(settings, { runSettings, run, store }) {
  const unset = (value) => value === null || value === "";
  const differing = differingKeys(settings, runSettings).filter((key) => !(unset(settings[key]) && unset(runSettings[key])));
  // Another dimensionality or other axes drop the run's axes and limits, so these are stated whenever they are set.
  if (String(settings.axes) !== "1,2") differing.push("axes");
  if (settings.limits) differing.push("limits");
  const keys = Object.keys(settings).filter((key) => differing.includes(key));
  const where = store ? flagsFor("store", store) : [];
  return ["mdsflow export", shellWord(run), ...where, ...keys.flatMap((key) => flagsFor(key, settings[key]))].join(" ");
}
