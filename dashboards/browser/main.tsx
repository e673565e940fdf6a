import "./style.css";
import "./frame.css";
import "./pages/pages.css";
import "./pages/tables.css";
import "./trajectory/trajectory.css";
import "./trajectory/steps.css";
import "./trajectory/evidence.css";
import "./trajectory/search.css";
import "./trajectory/panes.css";
import { render } from "preact";
import { App } from "./app.tsx";
import { sourceOfPage } from "./source.ts";

render(<App source={sourceOfPage()} />, document.getElementById("app") as HTMLElement);
