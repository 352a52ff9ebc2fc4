// Show the view that the URL names, and keep it current.

import { study } from "./data.js";
import { button, fill, h, updateTracker } from "./dom.js";
import { counted } from "./format.js";
import { arrive, keepPlaces, returnToPlace } from "./place.js";
import { link, route } from "./route.js";
import { followTheme, isDark } from "./theme.js";
import { articleView } from "./views/article.js";
import { articlesView } from "./views/articles.js";
import { corpusView } from "./views/corpus.js";
import { latestView } from "./views/latest.js";
import { sectionsView } from "./views/sections.js";
import { timelineView } from "./views/timeline.js";
import { topicView } from "./views/topic.js";
import { topicsView } from "./views/topics.js";
import { wordsView } from "./views/words.js";
import { during } from "./wording.js";

/**
 * A view lays itself out once, and gives the function that brings it up to date with the URL.
 * `short` is its tab's name on a phone, and `under` the tab of a view that has none of its own.
 * @type {Record<string, {open: (root: HTMLElement) => () => Promise<void>, tab?: string, short?: string, under?: string}>}
 */
const VIEWS = {
  timeline: { open: timelineView, tab: "Timeline" },
  latest: { open: latestView, tab: "Latest" },
  topics: { open: topicsView, tab: "All topics", short: "Topics" },
  topic: { open: topicView, under: "topics" },
  words: { open: wordsView, tab: "Words" },
  sections: { open: sectionsView, tab: "Sections" },
  articles: { open: articlesView, tab: "Articles" },
  article: { open: articleView, under: "articles" },
  corpus: { open: corpusView, tab: "Corpus and methods", short: "Corpus" },
};

function start() {
  const main = /** @type {HTMLElement} */ (document.getElementById("view"));
  const dated = study.periods.period.length > 0;
  for (const name of ["latest", "words", "sections"])
    if (!(name in study.files)) delete VIEWS[name];
  const tabs = Object.entries(VIEWS).flatMap(([name, { tab, short }]) => {
    if (!tab || (name === "timeline" && !dated)) return [];
    const labels = short && [
      h("span", { class: "long" }, tab),
      h("span", { class: "short" }, short),
    ];
    return { name, anchor: h("a", {}, labels || tab) };
  });
  const facts = [counted(study.articles, "article"), dated && during(...study.window)];
  const theme = button("", followTheme(render), { class: "theme" });
  fill(
    /** @type {HTMLElement} */ (document.getElementById("bar")),
    h(
      "nav",
      { "aria-label": "Views" },
      tabs.map(({ anchor }) => anchor),
    ),
    h("p", { class: "note" }, facts.filter(Boolean).join(" · ")),
    theme,
  );
  const startUpdate = updateTracker();
  let [page, update, width] = ["", async () => {}, main.clientWidth];

  async function render() {
    const isLatest = startUpdate();
    const { view, params } = route();
    const name = Object.hasOwn(VIEWS, view) ? view : tabs[0].name;
    theme.setAttribute("aria-label", `Switch to the ${isDark() ? "light" : "dark"} theme`);
    for (const tab of tabs) {
      tab.anchor.href = link(tab.name);
      tab.anchor.ariaCurrent = tab.name === (VIEWS[name].under ?? name) ? "page" : null;
    }
    main.ariaBusy = "true";
    const sameView = page === `${name} ${params.get("id")}`;
    arrive(sameView);
    if (!sameView) {
      const root = h("div");
      fill(main, root);
      if (page) {
        main.focus({ preventScroll: true });
        scrollTo({ top: 0, behavior: "instant" });
      }
      page = `${name} ${params.get("id")}`;
      update = VIEWS[name].open(root);
    }
    await Promise.all([update(), document.fonts.ready]);
    if (!isLatest()) return;
    returnToPlace();
    main.ariaBusy = "false";
    const subject = VIEWS[name].under ? main.querySelector("h2")?.textContent : VIEWS[name].tab;
    document.title = [name !== tabs[0].name && subject, study.title].filter(Boolean).join(" · ");
  }

  keepPlaces();
  addEventListener("hashchange", render);
  new ResizeObserver(() => {
    if (width === main.clientWidth) return;
    width = main.clientWidth;
    render();
  }).observe(main);
  render();
}

/** @param {string} message */
function apologise(message) {
  document.querySelector(".failure")?.remove();
  const reload = button("Reload", () => location.reload());
  document.body.append(h("p", { class: "failure", role: "alert" }, message, " ", reload));
}

addEventListener("loadfailure", () =>
  apologise("Part of this site did not load. It may just have been updated."),
);
if (study) start();
else apologise("This site’s data did not load. It may just have been updated.");
