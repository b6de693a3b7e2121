// A form of questions: reading its answers, and answering it by digit.
import "./replay.js";

/** The form is not ready to send. `question` is the element at fault. */
export class Unanswered extends Error {
  constructor(question, message) {
    super(message);
    this.question = question;
  }
}

const all = (element, selector) => [...element.querySelectorAll(selector)];
const promptOf = (question) => `“${question.querySelector(".prompt").textContent}”`;
const typed = (question) => question.querySelector("textarea").value;
const checked = (element) => all(element, ":checked").map((input) => input.value);
const startOf = (question) => JSON.parse(question.dataset.start).replace(/\r\n?/g, "\n");

function chosen(question) {
  return checked(question)[0];
}

function choices(question) {
  return checked(question).length || "required" in question.dataset ? `[${checked(question)}]` : undefined;
}

function steps(question) {
  const marks = checked(question);
  if (marks.length && marks.length < all(question, "[data-group]").length) {
    throw new Unanswered(question, "Mark every step. A marks the rest as good.");
  }
  return marks.length ? `[${marks}]` : undefined;
}

function number(question) {
  const input = question.querySelector("input");
  if (!input.validity.valid) {
    throw new Unanswered(question, `${promptOf(question)} takes a number from ${+input.min} to ${+input.max}.`);
  }
  return input.value ? String(input.valueAsNumber) : undefined;
}

function text(question) {
  return typed(question).trim() ? JSON.stringify(typed(question)) : undefined;
}

/** Left as it started, it is no correction. Where the output is not text, it is read as JSON. */
function correction(question) {
  if (typed(question) === startOf(question)) return undefined;
  if (!("json" in question.dataset) || !typed(question).trim()) return text(question);
  try {
    JSON.parse(typed(question));
    return typed(question);
  } catch (error) {
    if (!/^\s*[[{]/.test(typed(question))) return text(question);
    throw new Unanswered(question, `${promptOf(question)} is not valid JSON: ${error.message}`);
  }
}

// Each gives a question's answer as JSON text, or undefined if there is none.
const READERS = { binary: chosen, scale: chosen, choice: chosen, comparison: chosen, choices, steps, number, text, correction };

/** The JSON text of all the answers. */
export function readAnswers(form) {
  const members = [];
  for (const question of all(form, ".question")) {
    const answer = READERS[question.dataset.type](question);
    if (answer !== undefined) members.push(`"${question.dataset.name}":${answer}`);
    else if ("required" in question.dataset) throw new Unanswered(question, `Answer ${promptOf(question)} first.`);
  }
  return `{${members.join(",")}}`;
}

/** Make `group` the one that digits answer. A step's text comes into view with it. */
function activate(form, group, scroll) {
  form.querySelector(".active")?.classList.remove("active");
  document.querySelector(".steps > .current")?.classList.remove("current");
  group?.classList.add("active");
  const step = group?.dataset.step && document.querySelector(`#judged .steps > :nth-child(${group.dataset.step})`);
  if (!step) return;
  step.classList.add("current");
  step.closest("episode-replay")?.show(+group.dataset.step);
  if (scroll) for (const element of [group, step]) element.scrollIntoView({ block: "nearest" });
}

const isOpen = (group) =>
  group.matches("input") ? !group.value && group.closest("[data-required]") : !checked(group).length;

/** Go to the first group, or the first after `last`, that has no answer yet. */
export function advance(form, last) {
  const groups = all(form, "[data-group]");
  const next = groups.slice(groups.indexOf(last) + 1).find(isOpen);
  activate(form, next ?? last ?? groups[0], Boolean(last));
  if (next?.matches("input")) next.focus({ preventScroll: true });
}

export function pressDigit(form, digit) {
  const option = form.querySelector(`.active [data-digit="${digit}"]`);
  if (!option) return;
  option.click();
  option.focus({ preventScroll: true }); // so that Tab goes on from here
  if (option.type === "radio") advance(form, option.closest("[data-group]"));
}

document.addEventListener("focusin", ({ target }) => {
  const question = target.closest(".question");
  if (!question) return;
  if (target.closest("[data-group]")) activate(target.form, target.closest("[data-group]"));
  if (question.dataset.start && !target.value) {
    target.value = startOf(question);
    target.select(); // typing replaces it, and an arrow key edits it
  }
});

// The replay has moved, so digits now mark the step that it shows.
document.addEventListener("step", ({ detail }) => {
  const group = document.querySelector(`[data-step="${detail}"]`);
  if (!group) return;
  activate(group.closest("form"), group);
  group.parentElement.scrollTop += group.getBoundingClientRect().top - group.parentElement.getBoundingClientRect().top - 80;
});

document.addEventListener("focusout", ({ target }) => {
  const question = target.closest(".question");
  if (question?.dataset.start && target.value === startOf(question) && document.hasFocus()) target.value = "";
});

document.addEventListener("click", ({ target }) => {
  const question = target.closest("[data-rest-good]")?.closest(".question");
  if (question) for (const group of all(question, "[data-group]").filter(isOpen)) group.querySelector("input").click();
});
