// An episode's frames, one at a time. Without this script they all show at once.
const LONGEST_MS = 10_000; // a long episode plays faster, down to the shortest step
const STEP_MS = [40, 350];
const CONTROLS = `<div class="player">
  <button type="button" data-replay="play" data-key="p"><span>Play</span> <kbd>P</kbd></button>
  <button type="button" class="quiet" data-replay="back" data-key="," aria-label="Step back">‹</button>
  <input type="range" min="1" aria-label="Step">
  <button type="button" class="quiet" data-replay="forward" data-key="." aria-label="Step forward">›</button>
  <span class="place"></span>
  <button type="button" class="quiet" data-replay="all" data-key="l"><span>All steps</span> <kbd>L</kbd></button>
</div>`;

class EpisodeReplay extends HTMLElement {
  #steps;
  #at = 1;
  #timer = null;

  connectedCallback() {
    if (this.#steps) return;
    this.#steps = [...this.querySelector("ol").children];
    this.insertAdjacentHTML("afterbegin", CONTROLS);
    this.classList.add("one-by-one");
    this.slider = Object.assign(this.querySelector("input"), { max: this.#steps.length });
    this.slider.addEventListener("input", () => this.#seek(this.slider.valueAsNumber));
    this.addEventListener("click", ({ target, detail }) => {
      const button = target.closest("[data-replay]");
      if (!button) return;
      this[button.dataset.replay]();
      if (detail) button.blur(); // or Enter would press it again, and not submit
    });
    this.show(1);
  }

  disconnectedCallback() {
    this.#pause();
  }

  show(number) {
    this.#steps[this.#at - 1].classList.remove("shown");
    this.#at = this.slider.value = Math.min(Math.max(number, 1), this.#steps.length);
    this.#steps[this.#at - 1].classList.add("shown");
    this.querySelector(".place").textContent = `${this.#at} of ${this.#steps.length}`;
  }

  play() {
    if (this.#timer) return this.#pause();
    if (this.#at === this.#steps.length) this.#go(1);
    if (!this.classList.contains("one-by-one")) this.all();
    const pace = Math.min(Math.max(LONGEST_MS / this.#steps.length, STEP_MS[0]), STEP_MS[1]);
    this.#timer = setInterval(() => (this.#at < this.#steps.length ? this.#go(this.#at + 1) : this.#pause()), pace);
    this.#label("play", "Pause");
  }

  back() {
    this.#seek(this.#at - 1);
  }

  forward() {
    this.#seek(this.#at + 1);
  }

  all() {
    this.#pause();
    this.#label("all", this.classList.toggle("one-by-one") ? "All steps" : "One step");
  }

  #seek(number) {
    this.#pause();
    this.#go(number);
  }

  #go(number) {
    this.show(number);
    if (this.closest("#judged")) document.dispatchEvent(new CustomEvent("step", { detail: this.#at }));
  }

  #pause() {
    clearInterval(this.#timer);
    this.#timer = null;
    this.#label("play", "Play");
  }

  #label(name, text) {
    this.querySelector(`[data-replay=${name}] span`).textContent = text;
  }
}

customElements.define("episode-replay", EpisodeReplay);
