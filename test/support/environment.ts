// Runs before each file of tests. The processes that tests start inherit what it sets.
import { delimiter, dirname } from "node:path";
import { PYTHON } from "../typhoon/python.ts";

const { env } = process;

// Google's clients must never look for credentials on the network.
env.METADATA_SERVER_DETECTION = "none";

// `python3` is the one with the tests' packages, whatever is active in this shell.
env.PATH = [...new Set([dirname(PYTHON), ...env.PATH.split(delimiter)])].join(delimiter);
delete env.VIRTUAL_ENV;

// Reading these triples the time that Node takes to start. Only long trials need them, to install packages.
if (!env.SQUALL_LONG) delete env.NODE_EXTRA_CA_CERTS;
