// Put each label near a high point of its own line, clear of the other lines and labels.

/** @typedef {{x: number, y: number}} Spot */
/** @typedef {Spot & {width: number, height: number}} Box */
/** @typedef {{spot: Spot, width: number, height: number, cost: number}} Wish */

const CELL = 4;
const LABEL = 1e4;
const RESERVED = 0.25;
const DISTANCES = [9, 22, 40, 64, 96, 136];
// Across, then up, each from -1 to 1, and what the direction costs.
const DIRECTIONS = [
  [0, 1, 0],
  [1, 0.25, 1],
  [-1, 0.25, 2],
  [0.7, 0.8, 2],
  [-0.7, 0.8, 3],
  [0, -1, 14],
];

export class Labels {
  /** @param {Box} area */
  constructor(area) {
    this.area = area;
    // A hidden page has no width, and a grid with no columns could never be crossed.
    this.columns = Math.ceil(Math.max(area.x + area.width, 0) / CELL) + 2;
    this.ink = new Float32Array(this.columns * (Math.ceil((area.y + area.height) / CELL) + 2));
  }

  /** @param {Spot} spot */
  #cell({ x, y }) {
    return Math.floor(y / CELL) * this.columns + Math.floor(x / CELL);
  }

  /**
   * @param {Spot} from
   * @param {Spot} to
   */
  #along(from, to) {
    const steps = Math.min(400, Math.ceil(Math.hypot(to.x - from.x, to.y - from.y) / CELL)) || 1;
    return Array.from({ length: steps + 1 }, (_, step) =>
      this.#cell({
        x: from.x + ((to.x - from.x) * step) / steps,
        y: from.y + ((to.y - from.y) * step) / steps,
      }),
    );
  }

  /**
   * @param {Box} box
   * @param {number} [mark] Added to each of the box's cells.
   */
  cover({ x, y, width, height }, mark = 0) {
    const across = Math.floor((x + width) / CELL) - Math.floor(x / CELL);
    const last = this.#cell({ x, y: y + height });
    let sum = 0;
    for (let first = this.#cell({ x, y }); first <= last; first += this.columns) {
      for (let cell = first; cell <= first + across; cell++) sum += this.ink[cell] += mark;
    }
    return sum;
  }

  /** @param {Spot[]} spots A line that labels should keep off. */
  avoid(spots) {
    spots.forEach((spot, at) => {
      for (const cell of this.#along(spots[at - 1] ?? spot, spot)) {
        this.ink[cell] = Math.max(this.ink[cell], 4);
      }
    });
  }

  /**
   * Make other labels shy of the room above a spot, and give the function that frees it.
   * @param {Omit<Wish, "cost">} wish
   */
  reserve({ spot, width, height }) {
    const box = this.#inside(spot.x - width / 2, spot.y - height - 2 * DISTANCES[0], width, height);
    this.cover(box, RESERVED);
    return () => this.cover(box, -RESERVED);
  }

  /** @type {(x: number, y: number, width: number, height: number) => Box} */
  #inside = (x, y, width, height) => {
    const { area } = this;
    return {
      x: Math.max(area.x, Math.min(x, area.x + area.width - width)),
      y: Math.max(area.y, Math.min(y, area.y + area.height - height)),
      width,
      height,
    };
  };

  /**
   * Put a label in the cheapest of the wished-for places, unless every place costs more than `limit`.
   * @template {Wish} Wanted
   * @param {Wanted[]} wishes
   * @param {number} limit
   */
  place(wishes, limit = LABEL) {
    let best;
    for (const wish of wishes) {
      const { spot, width, height } = wish;
      for (const distance of DISTANCES) {
        for (const [across, up, penalty] of DIRECTIONS) {
          const base = wish.cost + penalty + distance / 4;
          if (base >= limit) continue;
          const x = spot.x - width / 2 + across * distance + (Math.sign(across) * width) / 2;
          const y = spot.y - height / 2 - up * (distance + height / 2);
          const box = this.#inside(x, y, width, height);
          const near = {
            x: Math.max(box.x, Math.min(spot.x, box.x + width)),
            y: Math.max(box.y, Math.min(spot.y, box.y + height)),
          };
          let cost = base + this.cover(box);
          if (cost >= limit) continue;
          for (const cell of this.#along(spot, near).slice(3)) cost += Math.min(this.ink[cell], 30);
          if (cost >= limit) continue;
          limit = cost;
          best = { wish, box, near };
        }
      }
    }
    if (best) {
      const { box, near, wish } = best;
      this.cover({ ...box, x: box.x - 6, width: box.width + 12 }, LABEL);
      this.avoid([wish.spot, near]);
    }
    return best;
  }
}
