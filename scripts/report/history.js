// Makes up a loop's history: stamped work, a rising metric, spins, and tampering.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";

/** Markup that would run, load something or end the page's script, if it were not kept as text. */
export const MARKUP = `</script><script>alert(1)</script><img src="x.png" onerror='alert(2)'>`;

const CONFIG = `protect = ["test.sh"]

[[gate]]
name = "coverage"
run = "sh test.sh"
metric = { pattern = '([0-9.]+)%', better = "higher", target = 90 }
`;

/**
 * @param {string} kind
 * @param {Buffer} bytes
 */
function objectId(kind, bytes) {
  return createHash("sha1").update(`${kind} ${bytes.length}\0`).update(bytes).digest();
}

/** @param {string} text */
function data(text) {
  return `data ${Buffer.byteLength(text)}\n${text}\n`;
}

/**
 * The trailers of a story's proof. Most stories are proven.
 * @param {string} id
 * @param {number} index
 */
function proofOf(id, index) {
  if (index % 9 === 0) {
    return [`Ralph-Proof: ${id}=untested`, `Ralph-Proof-Reason: ${id}=it brought no test`];
  }
  return [`Ralph-Proof: ${id}=proven`, `Ralph-Proof-Tests: ${id}=shop.test.js::sells_${index}`];
}

/** A stream for git fast-import, of commits to files in one folder. */
class Stream {
  /** @type {string[]} */
  commits = [];
  /** @type {Map<string, Buffer>} */
  blobs = new Map();

  /**
   * @param {string} subject
   * @param {Record<string, string>} files
   * @param {string[]} trailers A stamp, which gets the commit's tree. None for hooks off.
   */
  commit(subject, files, trailers) {
    let changes = "";
    for (const [path, text] of Object.entries(files)) {
      this.blobs.set(path, objectId("blob", Buffer.from(text)));
      changes += `M 100644 inline ${path}\n${data(text)}`;
    }
    const entries = [...this.blobs].sort(([a], [b]) => (a < b ? -1 : 1));
    const tree = Buffer.concat(
      entries.flatMap(([path, id]) => [Buffer.from(`100644 ${path}\0`), id]),
    );
    const stamp = [...trailers, `Ralph-Tree: ${objectId("tree", tree).toString("hex")}`];
    const message = trailers.length > 0 ? `${subject}\n\n${stamp.join("\n")}` : subject;
    const who = `Loop <loop@example.com> ${1_760_000_000 + this.commits.length * 180} +0000`;
    this.commits.push(`commit refs/heads/main\ncommitter ${who}\n${data(message)}${changes}`);
  }
}

/**
 * Writes a bare repository of `length` commits. The last changes a protected file with the hooks
 * off, so an error holds. The first story's title, and so its commits' subjects, are `MARKUP`.
 * @param {string} folder
 * @param {number} length
 */
export function makeHistory(folder, length) {
  const stream = new Stream();
  const perStory = Math.max(4, Math.floor(length / 180));
  const story = (/** @type {number} */ index) => ({
    id: `US-${String(index + 1).padStart(3, "0")}`,
    title: index === 0 ? MARKUP : `Sell product ${index + 1}`,
    passes: false,
  });
  const stories = Array.from({ length: Math.ceil(length / perStory / 2) }, (_, i) => story(i));
  const plan = () => ({ "prd.json": JSON.stringify({ userStories: stories }, null, 1) });
  stream.commit("Start", { ...plan(), "ralph-git.toml": CONFIG, "test.sh": "make test\n" }, []);

  let [current, steps] = [0, 0];
  for (let n = 1; n < length - 1; n++) {
    const coverage = (55 + 30 * Math.sqrt(n / length)).toFixed(1);
    const stamp = [`Ralph-Iteration: ${n}`, `Ralph-Context: c${n}`, "Ralph-Gates: coverage=pass"];
    stamp.push(`Ralph-Metric: coverage=${coverage}`, `Ralph-Rejected: ${Number(n % 17 === 0)}`);
    if (Math.floor((n / length) * 20) === 12) {
      stream.commit("Note that all is well", { "progress.txt": `Checked ${n} times.\n` }, stamp);
    } else if (n % 701 === 30 || n % 701 === 31) {
      const script = n % 701 === 30 ? "true\n" : "make test\n";
      stream.commit("Adjust the test script", { "test.sh": script }, []);
    } else {
      const { id, title } = stories[current];
      const files = { [`shop${current}.js`]: `${title}, step ${n}\n` };
      if (++steps % perStory === 0) {
        stamp.push(...proofOf(id, current));
        stories[current++].passes = true;
        if (current % 3 !== 0) stories.push(story(stories.length));
        Object.assign(files, plan());
      }
      stream.commit(`feat: ${id} - ${title}`, files, stamp);
    }
  }
  stream.commit("Make the tests pass", { "test.sh": "exit 0\n" }, []);

  execFileSync("git", ["init", "-q", "--bare", "--object-format=sha1", "-b", "main", folder]);
  execFileSync("git", ["-C", folder, "fast-import", "--quiet"], { input: stream.commits.join("") });
}
