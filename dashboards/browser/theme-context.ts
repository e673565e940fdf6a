import { createContext } from "preact";
import { LIGHT } from "../theme.ts";

export const ThemeContext = createContext(LIGHT);
