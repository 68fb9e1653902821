// What `src/export/html` writes into the page. Times are in nanoseconds.

/**
 * @typedef {object} Data
 * @property {"frame" | "step"} noun
 * @property {string | null} frame_end
 * @property {boolean} is_sampled `--every` has timed only some frames on the GPU.
 * @property {Tile[]} tiles
 * @property {Record<string, { title: string, advice: string }>} verdicts
 * @property {TableData[]} tables The first has the sections of all frames.
 * @property {{ hash: string, facts: Pair[] }[]} shaders
 * @property {number[]} baselines For each, the first frame after it.
 * @property {[frame: number, interval: number] | null} typical
 * @property {Points | null} graph
 * @property {{ labels: Label[], frames: Record<number, FrameData> }} timelines
 * @property {Samples | null} samples
 */

/** @typedef {[name: string, value: string]} Pair */
/** @typedef {[red: number, green: number, blue: number]} Color */

/**
 * @typedef {object} Tile
 * @property {string} title
 * @property {"rate" | "mean" | "wall_time" | "gpu_work" | "total"} form
 * @property {string} figure
 */

/**
 * @typedef {object} TableData
 * @property {string} id
 * @property {string} title
 * @property {boolean} has_totals
 * @property {RowData[]} rows Each before its children.
 */

/**
 * @typedef {object} RowData
 * @property {string} id
 * @property {string} name
 * @property {number} depth
 * @property {Color | null} color Only sections have one.
 * @property {number | null} queue
 * @property {string[]} notes
 * @property {string} about
 * @property {string} cost
 * @property {string} [remark]
 * @property {string} [figure]
 * @property {Figures} whole_run
 * @property {{ shown: number[], left_out: number }} [shaders]
 * @property {{ name: string, calls: number, total: number }[]} [shapes]
 * @property {[cpu: number | null, gpu: number | null]} [call_medians]
 */

/**
 * @typedef {object} Figures
 * @property {number | null} share
 * @property {number | null} calls In a frame in which it ran.
 * @property {number | null} runs
 * @property {number | null} gpu_self
 * @property {Times | null} gpu
 * @property {Times | null} cpu
 * @property {Pair[]} facts
 */

/** @typedef {{ samples: number, mean: number, total: number } & Partial<Spread>} Times */
/** @typedef {{ min: number, p50: number, p95: number, p99: number, max: number, bins: number[] }} Spread */

/**
 * @typedef {object} Points
 * @property {number} frames
 * @property {number} frames_per_point
 * @property {number} first
 * @property {number} last
 * @property {number[]} slowest For each point, the number of its slowest frame.
 * @property {Series[]} series
 */

/** @typedef {{ name: string, kind: string, low: (number | null)[] | null, high: (number | null)[] }} Series */

/**
 * @typedef {object} Label
 * @property {"call" | "wait" | "submit" | "idle" | "outside" | "earlier" | "compile" | "allocation"} kind
 * @property {number | null} row
 * @property {string} [name]
 * @property {Color} [color]
 */

/**
 * @typedef {object} FrameData
 * @property {number | null} interval
 * @property {number | null} gpu
 * @property {number | null} cpu_work
 * @property {number | null} recording
 * @property {number} start
 * @property {number} end
 * @property {"calibrated" | "estimated" | "apart"} clocks
 * @property {number} reading
 * @property {string} [loss]
 * @property {{ side: string, name: string, id: number, work?: number }[]} tracks
 * @property {[label: number, track: number, parent: number, begin: number, length: number, more?: number][]} bars
 * @property {number} left_out
 */

/**
 * Each number in it is the index of one of the ledger's columns.
 * @typedef {object} Samples
 * @property {{ block_frames: number, steps: Runs, columns: { sum: Runs, count?: Runs, max?: Runs }[] }} ledger
 * @property {(RowColumns | null)[]} rows
 * @property {Record<string, number | undefined>} figures
 * @property {[name: string, work: number][]} threads
 * @property {Record<"compiles" | "compile_time" | "allocations" | "allocation_time", number>} events
 */

/** @typedef {{ calls: number, cpu: number, gpu: number, gpu_self: number, facts: [string, string, number][] }} RowColumns */

/**
 * A value or none for each block of frames. A negative number repeats what is before it.
 * @typedef {(number | null)[]} Runs
 */

export {};
