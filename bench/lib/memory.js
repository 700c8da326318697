import { readFileOrEmpty } from "./scratch-environment.js";

const SAMPLE_MS = 250;

/** `VmRSS` is the resident memory now, and `VmHWM` its peak so far. */
export const parseMegabytes = (status, field) => (Number(status.match(`${field}:\\s+(\\d+)`)?.[1] ?? 0) * 1024) / 1e6;

export const readMegabytes = (pid, field) => parseMegabytes(readFileOrEmpty(`/proc/${pid}/status`), field);

const isBatch = (pid) => readFileOrEmpty(`/proc/${pid}/cmdline`).includes("dist/batch/main.js");

/** Samples the processes of `scratch` until the returned function is called, which returns the peaks in MB: { all, batch }. */
export function watchMemory(scratch) {
  const peak = { all: 0, batch: 0 };
  const takeSample = () => {
    const pids = scratch.listProcesses();
    const all = pids.reduce((sum, pid) => sum + readMegabytes(pid, "VmRSS"), 0);
    peak.all = Math.max(peak.all, all);
    peak.batch = Math.max(peak.batch, ...pids.filter(isBatch).map((pid) => readMegabytes(pid, "VmHWM")));
    return peak;
  };
  const timer = setInterval(takeSample, SAMPLE_MS).unref();
  return () => {
    clearInterval(timer);
    return takeSample();
  };
}
