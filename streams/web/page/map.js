// Users on a tile map of the Arab world.

import { $, compact, counted, element, showBars, whole } from "./dom.js";

// By ISO code, which is also the tile's area in the grid of page.css.
const ARABIC = {
  AE: "الإمارات", BH: "البحرين", DJ: "جيبوتي", DZ: "الجزائر", EG: "مصر", IQ: "العراق", JO: "الأردن",
  KW: "الكويت", LB: "لبنان", LY: "ليبيا", MA: "المغرب", MR: "موريتانيا", OM: "عُمان", PS: "فلسطين",
  QA: "قطر", SA: "السعودية", SD: "السودان", SO: "الصومال", SY: "سوريا", TN: "تونس", YE: "اليمن",
};
const SHADES = 4;

let shown;

export function showPlaces({ labels, countries, regions }) {
  if (shown === JSON.stringify(labels)) return;
  shown = JSON.stringify(labels);
  const level = levelOf(labels, countries, regions);
  const usersOf = (place) => (level === "region" ? (regions[place.region] ?? 0) : place.users);
  const most = Math.max(1, ...countries.map(usersOf));
  $("#level").textContent = level;
  $("#map").hidden = level === "label";
  $("#map").replaceChildren(...countries.map((place) => tile(place, usersOf(place), most, level)));
  showBars($("#top-labels"), labels, whole);
  showBars($("#regions"), level === "country" ? regions : {}, whole);
}

function levelOf(labels, countries, regions) {
  if (!Object.keys(labels).length || countries.some((place) => place.users)) return "country";
  return Object.keys(regions).length ? "region" : "label";
}

// When labels are regions, a tile takes its region's shade and shows no count, which would read as its own.
function tile({ country, iso, region }, users, most, level) {
  const name = country.replaceAll("_", " ");
  const title = `${level === "region" ? `${name} is in ${region}` : name}: ${counted(users, "user")}`;
  const made = element(
    "li",
    { title },
    element("span", { className: "unseen" }, title),
    element("span", { className: "iso", ariaHidden: true }, iso),
    element("strong", { ariaHidden: true }, level === "region" || !users ? "" : compact(users)),
    element("span", { className: "name", lang: "ar", dir: "rtl", ariaHidden: true }, ARABIC[iso]),
  );
  made.style.gridArea = iso;
  made.dataset.shade = Math.max(users && 1, Math.round(SHADES * (users / most) ** 0.75));
  return made;
}
