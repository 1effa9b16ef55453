// A card's controls and guards, in the inbox and on a page of its own.
import "./confirming.js";
import "./fields.js";
import "./handling.js";
import "./handoff.js";
import "./revising.js";
import "./typing.js";
import "./unseen.js";
