// Marks the elements of an observed tensor that differ from the expected ones. Both are printed texts.

const ELEMENT = /(?<![\w.])(-?(?:\d+\.?\d*(?:e[+-]?\d+)?|inf|nan)|True|False)(?![\w.])/;
const ROUNDING = 1e-5;

// A long tensor is printed in part, from the element at `start`.
function parseTensor(text) {
  const [body, start = 0] = text.replace(/ \(\w+, shape .*/, "").split(" from element ");
  const pieces = body.split(ELEMENT); // Every second one is an element.
  return {
    gradient: text.match(/^d\w+ = /)?.[0],
    pieces,
    elements: pieces.filter((_, index) => index % 2),
    start: Number(start),
    rest: text.slice(body.length),
    isCut: body.includes("..."),
  };
}

// The indexes of the elements of `got` that differ.
function differences(got, right) {
  const rightAt = (index) => right.elements[index + got.start - right.start];
  const unequal = [...got.elements.keys()].filter(
    (index) => rightAt(index) && rightAt(index) !== got.elements[index],
  );
  const isClose = (index) =>
    Math.abs(got.elements[index] - rightAt(index)) < ROUNDING * Math.abs(rightAt(index));
  // Rounding in the last digits is not the point, unless nothing else differs.
  return unequal.every(isClose) ? unequal : unequal.filter((index) => !isClose(index));
}

function marked(observed, expected, symptom) {
  if (!symptom.startsWith("wrong-")) return observed;
  const got = parseTensor(observed);
  const texts =
    symptom === "wrong-shape" ? (expected.match(/shape \[[^\]]*\]/g) ?? []) : expected.split("; ");
  const candidates = texts
    .map(parseTensor)
    .filter((right) => right.gradient === got.gradient)
    .filter((right) => (right.isCut && got.isCut) || right.elements.length === got.elements.length);
  if (candidates.length === 0 || got.elements.length === 0) return h("mark", {}, observed);

  const [closest = []] = candidates
    .map((right) => differences(got, right))
    .filter((indexes) => indexes.length > 0)
    .sort((first, second) => first.length - second.length);
  const pieces = got.pieces.map((piece, index) =>
    closest.includes((index - 1) / 2) ? h("mark", {}, piece) : piece,
  );
  const isOutOfSight = got.isCut && closest.length === 0;
  return [
    pieces,
    got.rest,
    isOutOfSight && h("em", {}, " The run did not keep the elements that differ. The repro shows them."),
  ];
}
