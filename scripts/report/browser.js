import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";

/** Starts the Chromium that CHROMIUM names, or the one on PATH. */
export function launch() {
  const name = process.env.CHROMIUM ?? "chromium";
  const path = execFileSync("sh", ["-c", 'command -v "$0"', name], { encoding: "utf8" });
  return chromium.launch({ executablePath: path.trim(), args: ["--disable-quic"] });
}
