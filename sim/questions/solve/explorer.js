// Looks up what explorer.py wrote into this page. It holds no rules.

const [THROW, BANK, BARRED, WIN, PAST] = [0, 1, 2, 3, 4];
const WORDS = { [THROW]: "Throw", [BANK]: "Bank", [BARRED]: "Throw", [WIN]: "Bank to win" };
const KINDS = { [THROW]: "throw", [BANK]: "bank", [BARRED]: "barred", [WIN]: "win", [PAST]: "past" };

const byId = (id) => document.getElementById(id);
const about = JSON.parse(byId("about").textContent);
const situations = about.axes.reduce((count, [, values]) => count * values.length, 1);
const points = (steps) => (steps * about.step).toLocaleString("en-US");
// Low totals come up most, so they get more of the bar.
const along = (total) => 100 * Math.sqrt((total - 1) / about.top);

function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

const packed = Uint8Array.from(atob(byId("tables").textContent), (each) => each.charCodeAt(0));
const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
const numbers = new Int32Array(await new Response(stream).arrayBuffer());
for (let n = 1; n < situations; n++) numbers[n] += numbers[n - 1];
const firstRun = [];
for (let n = situations; n < numbers.length; n++) if (numbers[n] >> 3 === 1) firstRun.push(n);
firstRun.push(numbers.length);

function runsAt(row) {
  const runs = [...numbers.subarray(firstRun[row], firstRun[row + 1])];
  return runs.map((run, n) => ({
    play: run & 7,
    first: run >> 3,
    last: n + 1 < runs.length ? (runs[n + 1] >> 3) - 1 : about.top,
  }));
}

function inWords(runs) {
  const joined = [];
  for (const run of runs.filter(({ play }) => play !== PAST)) {
    if (joined.length && WORDS[joined.at(-1).play] === WORDS[run.play]) joined.at(-1).last = run.last;
    else joined.push({ ...run });
  }
  return joined.map(({ play, first, last }) => {
    let totals = `${points(first)} to ${points(last)}`;
    if (last === about.top) totals = first === 1 ? "on any total" : `from ${points(first)}`;
    else if (first === last) totals = `on ${points(first)}`;
    else if (first === 1) totals = `up to ${points(last)}`;
    const kind = KINDS[play === BARRED ? THROW : play];
    return element("span", kind, `${WORDS[play]} ${totals}`);
  });
}

function row(hand, runs) {
  const bar = element("div", "bar");
  for (const { play, first, last } of runs) {
    const run = bar.appendChild(element("i", KINDS[play]));
    run.style.width = `${along(last + 1) - along(first)}%`;
  }
  const name = typeof hand === "string" ? hand : `${hand} ${hand === 1 ? "die" : "dice"}`;
  const words = element("p", "");
  words.append(element("b", "", name), ...inWords(runs));
  const item = element("li", "");
  item.append(words, bar);
  return item;
}

function chanceInWords(hundredths) {
  if (hundredths === 0) return "<0.01%";
  return hundredths === 10000 ? ">99.99%" : `${(hundredths / 100).toFixed(2)}%`;
}

function show() {
  const now = {};
  let situation = 0;
  for (const [name, values] of about.axes) {
    const input = byId(name);
    const place = input ? Number(input.value) : 0;
    now[name] = values[place];
    situation = situation * values.length + place;
    if (!input) continue;
    const text = name === "score" || name === "rival" ? points(now[name]) : `${now[name]}`;
    byId(`${name}-is`).textContent = text;
    input.setAttribute("aria-valuetext", text);
  }
  const hasTarget = now.rival >= about.goal;
  const isOver = hasTarget && now.seat === 1 && !(about.finalRound && now.round > 1);
  const rounds = about.axes[0][1];
  const isLast = hasTarget || (now.round > 0 && now.round === rounds.at(-1));
  byId("note").textContent = isOver
    ? "This cannot come up: a later seat has the target, so the game is over."
    : isLast
      ? "This is your last turn."
      : "";
  if (about.hasChances) byId("chance").textContent = isOver ? "–" : chanceInWords(numbers[situation]);
  const rows = about.hands.map((hand, n) => row(hand, runsAt(n * situations + situation)));
  byId("hands").replaceChildren(...(isOver ? [] : rows));
}

let lastTick = -100;
for (const total of [0, 100, 300, 1000, 2000, 5000, 10000, 20000, 50000, 100000]) {
  const at = along(total / about.step || 1);
  if (!(at <= 94 && at - lastTick >= 11)) continue;
  byId("ticks").appendChild(element("span", "", total.toLocaleString("en-US"))).style.left = `${at}%`;
  lastTick = at;
}

document.addEventListener("input", show);
document.addEventListener("click", ({ target }) => {
  if (!target.dataset.moves) return;
  byId(target.dataset.moves).stepUp(Number(target.dataset.by));
  show();
});
show();
