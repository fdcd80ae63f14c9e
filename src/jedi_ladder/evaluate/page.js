const slider = document.querySelector("input[type=range]");
if (slider) {
  const stops = JSON.parse(slider.dataset.stops);
  const show = () => {
    const [[x, y], figures] = stops[slider.value];
    document.querySelector(".here").setAttribute("cx", x);
    document.querySelector(".here").setAttribute("cy", y);
    document.querySelectorAll(".readout dd").forEach((cell, place) => (cell.textContent = figures[place]));
    slider.setAttribute("aria-valuetext", figures[0]);
  };
  slider.addEventListener("input", show);
  show();
}
