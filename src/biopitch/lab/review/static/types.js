// The records that the modules share. Those from the server mirror views.py; a number that is undefined is null.

/**
 * @typedef {object} Box A null limit is none.
 * @property {number} begin_s
 * @property {number} end_s
 * @property {number | null} low_hz
 * @property {number | null} high_hz
 */

/**
 * @typedef {object} CallFacts
 * @property {string} id
 * @property {string} revision
 * @property {number} outsideChanges How often it was changed other than from this tab; the page counts them.
 * @property {string} file
 * @property {string} selection
 * @property {number} channel
 * @property {number | null} f0_median_hz
 * @property {number | null} reliability
 * @property {number | null} score
 * @property {string} call_type
 * @property {string} predicted
 * @property {number | null} label_probability
 * @property {string[]} doubts
 * @property {"" | "accepted" | "corrected" | "rejected"} review
 * @property {string} reason
 * @property {string[]} cells
 */

/** @typedef {Readonly<Box & CallFacts>} Call One state of a call. An edit makes a new record. */
/** @typedef {{ run_id: string, sequence: number, calls: Call[], gone: string[] }} Changes */
/** @typedef {{ edited: string[], changes: Changes }} Saved */
/** @typedef {{ time_s: number[], f0_hz: (number | null)[] }} Contour F0 is null in an unvoiced frame. */
/** @typedef {{ duration_s: number, nyquist_hz: number, channels: number, longest_view_s: number }} Recording */

/**
 * @typedef {object} Detail
 * @property {string} revision
 * @property {Contour} contour
 * @property {Contour | null} tracked
 * @property {Recording} recording
 * @property {{ begin_s: number, end_s: number, top_hz: number, window_s: number, speed: number }} view
 */

/** @typedef {[value: number, low: number, high: number] | null} Interval */

/**
 * @typedef {object} Errors
 * @property {number} n_calls
 * @property {number} n_corrected
 * @property {number} n_recut
 * @property {number} n_rejected
 * @property {Interval} needed_correction
 * @property {Interval} moved_far
 * @property {Interval} mean_shift_cents
 */

/**
 * @typedef {object} Sample
 * @property {(string | null)[]} ids
 * @property {number} seed
 * @property {number} cut_off
 * @property {boolean} is_of_this_batch
 * @property {number} n_reviewed
 * @property {Errors | null} overall
 * @property {Errors | null} above_cut_off
 * @property {string} text
 */

/** @typedef {{ file: string, channel: number }} Source */
/** @typedef {[begin: number, end: number]} Span In seconds. */
/** @typedef {{ begin: number, end: number, low: number, high: number }} View In seconds and hertz. */
/** @typedef {{ columns: number, rows: number }} Size */
/** @typedef {{ x: number, y: number, isInside: boolean, time: number, hz: number }} Point */

/**
 * @typedef {object} Command
 * @property {string[]} keys
 * @property {string} label
 * @property {(key: string) => unknown} run
 * @property {string} [shown] The key's caption.
 * @property {boolean} [repeats] Whether it may be held down.
 * @property {() => boolean} [isOn] For a switch.
 */

/**
 * @typedef {object} Tab
 * @property {HTMLElement} section
 * @property {string} key
 * @property {string} label
 * @property {Command[]} commands
 * @property {[gesture: string, effect: string][]} gestures
 * @property {() => unknown} enter
 */

export {};
