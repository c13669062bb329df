// Shows each time in the reader's zone. The server has written it alike, in UTC.

const CLOCK = { hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" };
const days = new Intl.DateTimeFormat("en-US", { day: "numeric", month: "short", year: "numeric" });
const clocks = new Intl.DateTimeFormat("en-GB", { ...CLOCK, timeZoneName: "short" });
const exactClocks = new Intl.DateTimeFormat("en-GB", { ...CLOCK, fractionalSecondDigits: 3, timeZoneName: "short" });

function dayOf(moment) {
  const { day, month, year } = Object.fromEntries(days.formatToParts(moment).map((part) => [part.type, part.value]));
  return `${day} ${month} ${year}`;
}

// Seconds are left out past a minute, since a page is not redrawn that often.
function duration(seconds) {
  const inTwoUnits = (count, size, large, small) =>
    `${Math.floor(count / size).toLocaleString("en")} ${large}` + (count % size ? ` ${count % size} ${small}` : "");
  const minutes = Math.round(seconds / 60);
  if (seconds < 60) return `${seconds} s`;
  if (minutes < 60) return `${minutes} min`;
  if (minutes < 24 * 60) return inTwoUnits(minutes, 60, "h", "min");
  return inTwoUnits(Math.round(seconds / 3600), 24, "d", "h");
}

function fromNow(moment) {
  const seconds = Math.round((moment - Date.now()) / 1000);
  if (seconds === 0) return "now";
  return seconds > 0 ? `in ${duration(seconds)}` : `${duration(-seconds)} ago`;
}

function wordsFor(time) {
  const moment = new Date(time.dateTime);
  const { style, after } = time.dataset;
  if (style === "minute") return [clocks.format(moment).slice(0, 5)];
  const day = after && dayOf(new Date(after)) === dayOf(moment) ? [] : [`${dayOf(moment)},`];
  const clock = (style === "exact" ? exactClocks : clocks).format(moment);
  return [...day, clock, ...(style ? [] : [`(${fromNow(moment)})`])];
}

export function showTimes(root) {
  for (const time of root.querySelectorAll("time[datetime]")) {
    const words = wordsFor(time);
    time.title = time.dateTime;
    // Writing it again would lose the reader's selection.
    if (time.textContent === words.join(" ")) continue;
    const spans = words.map((textContent) => Object.assign(document.createElement("span"), { textContent }));
    time.replaceChildren(...spans.flatMap((span) => [" ", span]).slice(1));
  }
}
