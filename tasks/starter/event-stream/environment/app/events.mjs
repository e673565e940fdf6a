import { decode } from "./decode.mjs";
import { lines } from "./lines.mjs";

export async function* readEvents(chunks) {
  let [type, data, id] = ["", [], ""];
  for await (const line of lines(decode(chunks))) {
    const [field, value = ""] = line.split(":").map((part) => part.trim());
    if (field === "data") data.push(value);
    if (field === "event") type = value;
    if (field === "id") id = value || id;
    if (field === "" && data.join("")) {
      yield { type: type || "message", data: data.join("\n"), id };
      [type, data] = ["", []];
    }
  }
}
