// The shapes of the files that newstide.explorer writes. A "row" is an article's place in date
// order, and a "period" a place in the study's list of periods.

/**
 * @typedef {"share" | "top3"} Measure
 * @typedef {"corpus" | "outlet" | "none"} Denominator
 * @typedef {"ok" | "partial" | "empty" | "withheld"} Status
 * @typedef {"day" | "week" | "month" | "quarter" | "year"} Unit
 */

/**
 * @typedef {object} Topic
 * @property {string} id
 * @property {string} name
 * @property {"general" | "person" | "category" | "subject"} kind
 * @property {number} colour Its place in the palette when it is alone, or first on a chart.
 * @property {string[]} terms
 * @property {number} size Its mean weight in an article.
 * @property {boolean} junk It is about no subject, so lists put it last.
 */

/**
 * @typedef {object} Periods
 * @property {string[]} period
 * @property {string[]} start
 * @property {string[]} end
 * @property {number[]} articles
 * @property {Status[]} status
 * @property {(number | null)[]} outlet
 * @property {number[][]} rows The first and last row of each, if it has any.
 */

/**
 * @typedef {object} Study
 * @property {string} title
 * @property {{period: Unit, smooth: number, measure: Measure, denominator: Denominator}} timeline
 * @property {number} articles
 * @property {boolean} snippets
 * @property {number} undated
 * @property {number} misdated Articles that are off the timeline for a date far outside the rest.
 * @property {boolean} passages Whether a topic's cards show its best passage as their snippet.
 * @property {{of: "Queries" | "Outlets", date: string, change: string}[]} changes
 * @property {{from: string, to: string, label: string}[]} events Those of events.csv.
 * @property {Periods} periods
 * @property {[number, number]} window The periods left when stray dates are set aside.
 * @property {Topic[]} topics
 * @property {string[]} opening
 * @property {Record<string, string>} merged For a topic that was merged, the one that it joined.
 * @property {{opening: number, offered: number[]}} smoothing Numbers of periods to average.
 * @property {string[]} splits The columns that articles are grouped by. Column N's index is `groups-N`.
 * @property {[string, string][]} palette For light paper, and for dark.
 * @property {number[][]} distances How far apart each two of its colours look.
 * @property {Record<string, number>} shards How many rows or topics each kind of shard holds.
 * @property {Record<string, string>} files An index lists more of them, under the same name.
 */

/**
 * @typedef {object} Tallies One topic's sums in each cell.
 * @property {number[]} sums
 * @property {number[]} squares
 * @property {number[]} articles
 * @property {number[]} top3
 * @property {boolean} [oneMeasure] A subject competes with nothing for a place in a top three.
 */

/**
 * @typedef {object} Spike
 * @property {number} start
 * @property {number} peak
 * @property {number} end
 * @property {number} score
 * @property {(number | null)[]} ratios Share over usual share, in each period from start to end.
 * @property {string[]} terms
 * @property {number[]} rows
 */

/** @typedef {Tallies & {spikes: Spike[], dots: number[], places: number[]}} History */

/**
 * @typedef {object} Groups One column's groups, largest first.
 * @property {string[]} names
 * @property {number} panels How many get a panel. Any others are also summed, as one more group.
 * @property {number[]} articles
 * @property {number[]} blocks The block that each is filed in.
 */

/**
 * @typedef {object} Block A cell for each period in which one of its groups has articles.
 * @property {number[]} group
 * @property {number[]} period
 * @property {number[]} totals
 * @property {number} shard How many topics each of its shards holds.
 */

/** @typedef {Tallies & {cells: number[]}} BlockTallies Only the cells in which a topic has sums. */

/**
 * @typedef {object} Words
 * @property {string[]} keys The first sort key in each shard of spellings.
 * @property {number[]} numbers The first term in each shard of counts.
 * @property {[string, number][]} commonest Single words, and how many articles use each.
 * @property {string[]} stopWords
 * @property {string[]} links Stop words that may stand inside a phrase.
 * @property {number} longest The most words in a term.
 * @property {[number, number][]} pools Runs of thin periods, which are counted in their first.
 * @property {number[]} withheld Thin periods that are not counted.
 * @property {{inPeriod: number, withTerm: number}} fewest
 */

/**
 * @typedef {object} Spellings A shard of the ways to write the terms, by column.
 * @property {string[]} spelling
 * @property {(string | null)[]} term Null if it is shown as it is spelled.
 * @property {(string | null)[]} words A single word's lemma, if that is spelled otherwise.
 * @property {number[]} number
 * @property {number[]} articles
 */

/**
 * @typedef {object} Article
 * @property {number} row
 * @property {string} id
 * @property {string | null} date
 * @property {string | null} title
 * @property {string | null} snippet
 * @property {string | null} url
 * @property {string | null} source
 * @property {string | null} section
 * @property {string | null} speaker
 * @property {number} words
 * @property {string[] | null} [tags]
 */

/**
 * @typedef {object} Details
 * @property {string[]} terms
 * @property {number[]} weights
 * @property {number[]} best
 * @property {Article[]} cards The best articles, and those of the spikes.
 * @property {{id: string, share: number}[]} related
 * @property {{name: string, share: number}[]} sections The largest, then "" for no section.
 * @property {number} other_sections The share of those that are not listed.
 */

/**
 * @typedef {object} Mixtures A shard of articles, by column.
 * @property {number[][]} topics Places in the study's list.
 * @property {number[][]} weights
 * @property {number[]} leads How many of `topics`, from the first, count the article as theirs.
 * @property {number[]} period
 * @property {number[]} clarity
 */

/** @typedef {Record<`groups-${number}`, number[][]>} Memberships More columns of that shard. */

/** @typedef {{row: number[], similar: number[][], dissimilar: number[][]}} Neighbours */

/** @typedef {{distinct: number, top: [string, number][], others?: number, missing?: number}} Commonest */

/**
 * @typedef {Record<"kinds" | "sources" | "sections" | "tags" | "terms", Commonest> &
 *   {lengths: {edges: number[], counts: number[], median: number}} &
 *   {unit: "articles" | "passages"}} Corpus The unit is what the model was trained on.
 */

/**
 * @typedef {object} Sections `sections` has the largest, and `all-sections` every one.
 * @property {string[]} topics
 * @property {string[]} names The last is "" if some articles have no section.
 * @property {number[]} articles
 * @property {number} unlisted How many smaller sections are left out.
 * @property {number[][]} shares For each topic, its share of each section.
 * @property {number} agreement
 */

/** @typedef {"sound" | "varies" | "fragile"} Verdict */

/**
 * @typedef {object} Refits What other fits found of one topic.
 * @property {number} fits
 * @property {string} note
 * @property {{at: number[]} & Record<`${"" | "smoothed_"}${"lowest" | "highest"}`, (number | null)[]>} envelope
 * @property {Record<number, number>} spikes How many fits have each spike, by its peak.
 */

/**
 * @typedef {object} Subject
 * @property {string} name
 * @property {string | null} query
 * @property {string | null} about
 * @property {number} checks
 * @property {string} statement
 */

/**
 * @typedef {object} Accuracy
 * @property {"subject" | "topic"} kind
 * @property {string | number} line A subject's name, or a topic's id.
 * @property {number} audited
 * @property {number | null} precision
 * @property {number | null} precision_low
 * @property {number | null} precision_high
 * @property {number | null} recall
 * @property {number | null} recall_low
 * @property {number | null} recall_high
 * @property {string} statement
 */

/** @typedef {{subjects?: Subject[], accuracy?: Accuracy[]} & Record<string, any>} Methods */

export {};
