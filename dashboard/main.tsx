import { render } from "preact";
import { App } from "./app.js";
import { restoreTheme } from "./data/theme.js";

// The token is in a cookie by now, and must not appear in the history or in a screenshot.
history.replaceState(null, "", `/${location.hash}`);
restoreTheme();
render(<App />, document.body);
