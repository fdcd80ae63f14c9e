// Figures to elements. Strings become text nodes and never markup, since users and models write them.

export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag || "div");
  node.classList.add(...classes);
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

const NONE = "–";
const COLOURS = 6;
const count = (n) => n.toLocaleString("en");
const percent = (share) => (share == null ? NONE : `${(share * 100).toFixed(1)}%`);
const score = (p) => (p == null ? "unchecked" : p.toFixed(2));
const duration = (s) => (s == null ? NONE : s < 1 ? `${Math.round(s * 1000)} ms` : `${s.toFixed(1)} s`);
const interval = (rate) => `95% interval ${percent(rate.low)} to ${percent(rate.high)}`;
const colour = (figures, name) => `c${figures.rungs.findIndex((rung) => rung.name === name) % COLOURS}`;
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const note = (text) => el("p.note", text);

function dollars(amount) {
  if (amount == null) return NONE;
  const digits = amount > 0 && amount < 1 ? { maximumSignificantDigits: 3, minimumSignificantDigits: 2 } : {};
  return amount.toLocaleString("en", { style: "currency", currency: "USD", ...digits });
}

function clock(at, seconds) {
  const date = new Date(at * 1000);
  const day = date.toDateString() === new Date().toDateString() ? {} : { month: "short", day: "numeric" };
  return date.toLocaleString([], { ...day, hour: "2-digit", minute: "2-digit", second: seconds, hour12: false });
}

function sized(node, side, share) {
  node.style[side] = `${share * 100}%`;
  return node;
}

function table(heads, rows) {
  const line = (tag, cells) => el("tr", cells.map((cell) => el(tag, cell)));
  return el("table", el("thead", line("th", heads)), el("tbody", rows.map((row) => line("td", row))));
}

export function headline({ requests, failed, priced, cost, top_cost, latency, audits }) {
  const tile = (name, value, detail) => el(".card.tile", el("h2", name), el("strong", value), note(detail));
  const spent = cost + audits.cost;
  const rate = audits.disagreement;
  return [
    tile("Requests", count(requests), `${count(failed)} failed`),
    tile(
      "Spend",
      dollars(priced ? spent : null),
      top_cost ? `an estimated ${percent(spent / top_cost)} of always-top` : "nothing to compare yet",
    ),
    tile("Median latency", duration(latency?.p50), `p95 ${duration(latency?.p95)}, p99 ${duration(latency?.p99)}`),
    tile("Disagreement with the top rung", percent(rate?.rate), rate ? interval(rate) : "no audit to count yet"),
  ];
}

export function rungs(figures) {
  if (!figures.rungs.length) return [note("No answers in this period. Try a question below.")];
  const totals = figures.rungs[0].steps.map((_, step) => sum(figures.rungs.map((rung) => rung.steps[step])));
  const [tallest, answers] = [Math.max(...totals), sum(totals)];
  const columns = totals.map((total, step) => {
    const part = (rung) => sized(el(`.${colour(figures, rung.name)}`), "height", rung.steps[step] / tallest);
    const at = figures.start + ((figures.end - figures.start) * step) / totals.length;
    return Object.assign(el("", figures.rungs.map(part)), { title: `${clock(at)}: ${count(total)} answers` });
  });
  const row = (rung) => [
    [el(`span.dot.${colour(figures, rung.name)}`), rung.name],
    percent(rung.answers / answers),
    count(rung.answers),
    dollars(figures.priced ? rung.cost : null),
    duration(rung.latency?.p50),
    duration(rung.latency?.p95),
  ];
  return [
    el(".chart", columns),
    el(".row.note", el("span", clock(figures.start)), `tallest bar: ${count(tallest)}`, el("span", "now")),
    table(["Answered by", "Share", "Answers", "Spend", "p50", "p95"], figures.rungs.map(row)),
  ];
}

export function spend({ requests, priced, cost, top_cost, audits }) {
  if (!top_cost) return [note("Nothing to compare. This needs answers from rungs that have prices.")];
  const spent = cost + audits.cost;
  const bar = (name, amount, kind) => [
    el(".row", el("span", name), el("b", dollars(amount))),
    el(".track", sized(el(`.${kind}`), "width", amount / Math.max(cost, audits.cost, top_cost))),
  ];
  const saved = spent <= top_cost;
  return [
    ...bar("The ladder, every attempt", cost, "spent"),
    ...(audits.cost ? bar("Audits", audits.cost, "spent") : []),
    ...bar("Always the top rung, estimated", top_cost, "hatched"),
    el(saved ? "p.good" : "p.bad", `About ${dollars(Math.abs(top_cost - spent))} ${saved ? "less" : "more"} than always-top`),
    note("Where the top rung was not asked, the returned answer's tokens are counted at its prices."),
    ...(priced < requests ? [note(`${count(requests - priced)} requests without prices are left out.`)] : []),
  ];
}

export function audits({ audits: { outcomes, before, drift }, audit_share, feedback }) {
  const labels = `${count(feedback.correct ?? 0)} correct, ${count(feedback.wrong ?? 0)} wrong`;
  const told = [el(".row.rule", "Feedback", el("b", labels)), note("Clients choose what they label, so these are not a random sample.")];
  if (!audit_share && !sum(Object.values(outcomes))) {
    return [note("Audits are off. Set audit_share in [log] to ask the top rung about accepted answers."), ...told];
  }
  const names = {
    agreed: "Same final answer as the top rung",
    disagreed: "A different final answer",
    incomparable: "No final answer to compare",
    failed: "The top rung failed",
    skipped: "Skipped: busy or stopping",
  };
  const shown = Object.keys(names).filter((name, place) => place < 3 || outcomes[name]);
  const trend = before ? `${percent(before.rate)} disagreed${drift ? ": drift" : ""}` : "no audits";
  return [
    ...shown.map((name) => el(".row", names[name], el("b", count(outcomes[name])))),
    el(".row", "The period before", el(drift ? "b.bad" : "b", trend)),
    note(`A random ${percent(audit_share)} of answers accepted below the top rung, which can be wrong too.`),
    ...told,
  ];
}

function attempts(receipt) {
  const row = (attempt) => [
    attempt.rung,
    el(`span.tag.${attempt.error ? "bad" : attempt.verdict === "accept" ? "good" : "plain"}`, attempt.verdict),
    attempt.error ? NONE : score(attempt.confidence),
    `${count(attempt.tokens.input)} + ${count(attempt.tokens.output)}`,
    dollars(attempt.cost),
    duration(attempt.seconds),
    attempt.reasons.join("; ") || attempt.error,
  ];
  const heads = ["Rung", "Verdict", "P(correct)", "Tokens", "Cost", "Time", "Reasons"];
  return el(".attempts", table(heads, receipt.attempts.map(row)));
}

export function reply({ choices: [{ message }], jedi }) {
  return [el("pre", message.content ?? message.refusal ?? JSON.stringify(message)), attempts(jedi)];
}

export function recent(figures, opened) {
  if (!figures.recent.length) return [note("No requests in this period.")];
  const tag = (word, good, bad) => word && el(`span.tag.${word === good ? "good" : word === bad ? "bad" : "plain"}`, word);
  const cells = (values) => values.map((value) => el("span", value));
  const entry = ({ receipt, ...row }) => {
    const step = ({ rung }) => el(rung === receipt.rung ? "b" : "i", el(`span.dot.${colour(figures, rung)}`), rung);
    const summary = cells([
      clock(row.at, "2-digit"),
      el(".path", receipt.attempts.map(step)),
      row.status === 200 ? receipt.stop_reason.replace("_", " ") : el("span.tag.bad", row.status === 499 ? "client left" : `error ${row.status}`),
      receipt.rung ? score(receipt.confidence) : NONE,
      dollars(receipt.cost),
      duration(row.seconds),
      [tag(row.audit, "agreed", "disagreed"), tag(row.grade, "correct", "wrong")],
    ]);
    const texts = [row.question, row.answer].filter(Boolean).map((text) => el("pre", text));
    const details = el("details", el("summary.line", summary), note(`${row.id} on ${row.ladder}`), texts, attempts(receipt));
    details.addEventListener("toggle", () => opened[details.open ? "add" : "delete"](row.id));
    return details;
  };
  const heads = ["Time", "Climb", "Ended", "P(correct)", "Cost", "Latency", "Audit, feedback"];
  return [el(".line.note", cells(heads)), ...figures.recent.map(entry)];
}
