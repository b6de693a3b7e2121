// The review page's keyboard. A letter presses whatever has it as its data-key.
import { pressDigit } from "./answers.js";

const OFF = "afterdraw-no-letter-keys"; // for speech input, which types letters by accident
const letters = document.getElementById("letter-keys");
letters.checked = !localStorage.getItem(OFF);
letters.addEventListener("change", () => localStorage.setItem(OFF, letters.checked ? "" : "yes"));

function meaningOf(event, desk) {
  const { target, key } = event;
  const form = desk.querySelector("form");
  const chord = event.ctrlKey || event.metaKey;
  if (key === "Enter") {
    const ownUse = !chord && target.matches("textarea, button, a, summary");
    return form && !ownUse && (() => form.querySelector("[data-action=submit]").click());
  }
  if (key === "Escape") return () => desk.focus({ preventScroll: true });
  if (chord || target.matches("textarea")) return null;
  // By position too, for the number pad and for keyboards whose top row needs Shift.
  const digit = /^\d$/.exec(key)?.[0] ?? /^(?:Digit|Numpad)(\d)$/.exec(event.code)?.[1];
  const inNumber = target.matches("[type=number]");
  if (digit) return form && !inNumber && (() => pressDigit(form, digit));
  if (inNumber && ".,".includes(key)) return null;
  const control = [...document.querySelectorAll("[data-key]")].find((c) => c.dataset.key === key.toLowerCase());
  if (!control || !letters.checked) return null;
  return () => (control.matches("textarea") ? control.focus() : control.click());
}

export function listen(desk) {
  document.addEventListener("keydown", (event) => {
    if (event.isComposing || event.altKey || document.querySelector("dialog[open]")) return;
    const press = meaningOf(event, desk);
    if (press || (event.key === "Enter" && event.repeat && !event.target.matches("textarea"))) event.preventDefault();
    if (press && !event.repeat && !desk.ariaBusy) press(); // a key held down must not reach the next task
  });
}
