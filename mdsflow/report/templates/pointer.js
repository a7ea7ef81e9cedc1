// What a mouse or a finger does on the map: showing an object's details, dragging and zooming.

const REACH = { mouse: 12, other: 24 }; // pixels from the pointer within which an object is meant
const LEAST_DRAG = 4; // pixels; a shorter one is a click
const WHEEL_ZOOM = 1.002; // for each pixel that a wheel scrolls
const TIP_GAP = 14; // pixels between the pointer and the details

// Returns each panel's points, and where an event lies in that panel's frame.
function panelsUnder(element, event) {
  return [...element.querySelectorAll(".points_marks")].map((points) => {
    const toScreen = points.getScreenCTM();
    const place = new DOMPoint(event.clientX, event.clientY).matrixTransform(toScreen.inverse());
    return { points, place, scale: toScreen.a };
  });
}

function panelAt(element, event, { width, height }) {
  const isInside = ({ place }) => place.x >= 0 && place.x <= width && place.y >= 0 && place.y <= height;
  return panelsUnder(element, event).find(isInside);
}

function nearestObject(panel, event) {
  let least = (REACH[event.pointerType] ?? REACH.other) / panel.scale;
  let nearest = null;
  for (const { __data__: item } of panel.points.children) {
    const distance = Math.hypot(item.x - panel.place.x, item.y - panel.place.y);
    if (distance <= least) {
      least = distance;
      nearest = item.datum;
    }
  }
  return nearest;
}

function showTip(tip, name, details, event) {
  const heading = document.createElement("strong");
  heading.textContent = name;
  const table = document.createElement("table");
  for (const [key, value] of details) {
    const row = table.insertRow();
    row.appendChild(document.createElement("th")).textContent = key;
    row.insertCell().textContent = value;
  }
  tip.replaceChildren(heading, table);
  tip.style.left = "0";
  tip.hidden = false;
  const mostLeft = document.documentElement.clientWidth - tip.offsetWidth - TIP_GAP;
  const fitsBelow = event.clientY + TIP_GAP + tip.offsetHeight <= window.innerHeight;
  const top = fitsBelow ? event.pageY + TIP_GAP : Math.max(event.pageY - TIP_GAP - tip.offsetHeight, window.scrollY);
  tip.style.left = `${Math.max(Math.min(event.pageX + TIP_GAP, mostLeft), 0)}px`;
  tip.style.top = `${top}px`;
}

// `pointAt` is called with the object whose details are shown, or with null.
function followPointer(element, tip, map, pointAt) {
  let drag = null;

  function hideDetails() {
    tip.hidden = true;
    pointAt(null);
  }

  function describe(event) {
    const panel = panelAt(element, event, map.size);
    const object = panel && nearestObject(panel, event);
    if (!object) return hideDetails();
    showTip(tip, object.label, map.detailsOf(object), event);
    pointAt(object);
  }

  element.addEventListener("pointerdown", (event) => {
    const panel = panelAt(element, event, map.size);
    const canDrag = event.pointerType === "mouse" || map.zoomed; // otherwise a finger scrolls the page
    drag = panel && canDrag ? { x: event.clientX, y: event.clientY, scale: panel.scale, limits: map.visible() } : null;
  });
  element.addEventListener("pointermove", (event) => {
    if (!drag || !event.buttons) {
      if (event.pointerType === "mouse") describe(event);
      return;
    }
    const moved = [event.clientX - drag.x, event.clientY - drag.y];
    drag.hasMoved ||= Math.hypot(...moved) >= LEAST_DRAG;
    if (drag.hasMoved) map.pan(drag.limits, moved.map((pixels) => pixels / drag.scale));
  });
  element.addEventListener("pointerup", (event) => {
    if (!drag?.hasMoved) describe(event);
    drag = null;
  });
  element.addEventListener("pointerleave", (event) => {
    drag = null;
    if (event.pointerType === "mouse") hideDetails();
  });
  document.addEventListener("pointerdown", hideDetails);
  element.addEventListener("dblclick", () => map.zoomTo(null));
  element.addEventListener("wheel", (event) => {
    const panel = panelAt(element, event, map.size);
    if (!panel || !event.shiftKey) return;
    event.preventDefault();
    const fixed = [panel.place.x / map.size.width, 1 - panel.place.y / map.size.height];
    map.zoomBy(WHEEL_ZOOM ** -(event.deltaY || event.deltaX), fixed); // with Shift, some browsers scroll sideways
  }, { passive: false });
}
