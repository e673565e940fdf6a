/** `grams` and `value` are whole numbers. */
export function quote({ country, grams, value, express }) {
  if (grams <= 0) throw new RangeError("no weight");
  const code = country.toUpperCase();
  let price;
  if (code === "DE") {
    if (grams < 500) price = 390;
    else if (grams <= 2000) price = 490;
    else price = 690;
    if (grams > 5000) price += Math.ceil((grams - 5000) / 1000) * 80;
    if (value >= 5000 && grams <= 5000) price = 0;
    return express ? price + 600 : price;
  }
  if (code === "AT" || code === "NL" || code === "FR") {
    price = grams > 1000 ? 1290 : 890;
    if (grams >= 3000) price += (Math.floor((grams - 3000) / 1000) + 1) * 150;
    else if (value > 12000) price = 0;
    if (express) price += 1100;
    return price;
  }
  if (express) throw new RangeError("no express");
  if (grams > 2000) throw new RangeError("too heavy");
  return grams < 251 ? 1190 : 2490;
}
