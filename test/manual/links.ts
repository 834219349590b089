import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import Slugger from "github-slugger";
import { readPage } from "./pages.ts";

function anchorsOf({ headings }) {
  const slugger = new Slugger();
  return headings.map((heading) => slugger.slug(heading));
}

export function brokenLinks(page) {
  return page.links.filter((link) => {
    if (URL.canParse(link)) return false;
    const [file, anchor] = link.split("#");
    const target = join(dirname(page.path), file);
    if (!existsSync(target)) return true;
    return anchor !== undefined && !anchorsOf(file ? readPage(target) : page).includes(anchor);
  });
}

const SOURCE_PATH = /^(src|test|scripts|bench|python|docs)\/[\w./-]*$/;

/** The paths of this repository that a page names, and neither finds there nor shows how to make. */
export const missingPaths = ({ spans, blocks }) =>
  spans.filter(
    (span) => SOURCE_PATH.test(span) && !existsSync(span) && !blocks.some(({ file }) => file === span),
  );
