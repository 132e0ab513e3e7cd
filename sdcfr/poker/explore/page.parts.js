
// What all of the page's scripts build with.

const byId = (id) => document.getElementById(id);
const button = (onclick, properties, ...children) => element("button", { onclick, ...properties }, ...children);
const faint = (...children) => element("span", { className: "faint" }, ...children);

// The box shows it too, for a browser that refuses the clipboard.
function copyText(box, text) {
  Object.assign(box, { value: text, hidden: false }).select();
  return navigator.clipboard.writeText(text);
}

const placesFor = (number, scale, few) => Math.round(Math.log10(scale)) + (Math.abs(number * scale) < few ? 1 : 0);
const rounded = (number, places, useGrouping = true) =>
  number.toLocaleString("en", { maximumFractionDigits: places, signDisplay: "negative", useGrouping });
const evUnit = () => (point.isIcm ? "ICM equity, counted in chips," : "Chips");
// A wide interval makes a decimal idle.
const chips = (amount, ci95 = 0) => rounded(amount, placesFor(Math.max(Math.abs(amount), 20 * ci95), point.scale, 100));
