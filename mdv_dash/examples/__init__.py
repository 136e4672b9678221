"""Tables that open in one click, each with what to notice. Listing them imports nothing heavy."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from mdv_dash.backend.settings import Role, Settings

if TYPE_CHECKING:
    import pandas as pd


class Sight(NamedTuple):
    """A button that selects a row worth seeing, and perhaps turns the map to two columns."""

    label: str
    row: int
    axes: tuple[str, str] | None = None


@dataclass(frozen=True)
class Example:
    key: str
    title: str
    blurb: str
    notice: str
    credit: str
    settings: Settings
    sights: tuple[Sight, ...]
    is_batch: bool = False

    def load(self) -> "pd.DataFrame":
        """The table, the same at every call."""
        return getattr(import_module(f"{__name__}.tables"), self.key)()

    def history(self) -> "pd.DataFrame | None":
        """The accepted rows that a batch is judged against."""
        return getattr(import_module(f"{__name__}.tables"), f"before_{self.key}")() if self.is_batch else None


_PAPER = "Hu and Sung, “Finding Outliers at Multiple Scales”"
_SLIDES = "Lavrentyeva, “Multivariate outliers detection”"
_PLANTED = Settings(roles={"Truth": Role.KNOWN})

_ALL = (
    Example(
        "lab",
        "Water samples",
        "A synthetic lab table with typing slips and one odd well.",
        "Four slips are planted: a lead value ten times too high, the code -999 for a temperature, two "
        "swapped columns, and a conductivity that the ions cannot account for. Fifteen acid samples from "
        "one site are no slip: they are found together, as one group.",
        "Synthetic: these samples and sites do not exist.",
        Settings(),
        (
            Sight("Lead × 10", 86),
            Sight("A code for missing", 233),
            Sight("Swapped columns", 518),
            Sight("Broken relation", 311),
            Sight("The acid samples", 411),
        ),
    ),
    Example(
        "sensors",
        "Sensor log",
        "Hourly readings from three stations, with a spike, a stuck sensor and a step.",
        "Each reading is judged against its neighbours in time, at its own station. The spike and the stuck "
        "readings are values that are common at other hours, so no limit on a column would catch them. "
        "Open Timeline to see each in its series.",
        "Synthetic: these stations do not exist.",
        Settings(),
        (
            Sight("A spike", 231),
            Sight("A stuck sensor", 990),
            Sight("A step", 1764),
            Sight("A code for missing", 500),
        ),
    ),
    Example(
        "week",
        "This week's deliveries",
        "A faulty new file, judged against eight accepted weeks.",
        "The batch is judged first: prices are now in cents, a third of the waits are blank, and there is a "
        "new depot. Changes draws each, then and now. With the prices put right, one row is "
        "still odd. On the map, the history is drawn in grey.",
        "Synthetic: these deliveries did not take place.",
        Settings(),
        (Sight("Distance × 10", 37), Sight("From the new depot", 3)),
        is_batch=True,
    ),
    Example(
        "survey",
        "Staff survey",
        "Typed-in answers: a misspelt team, codes for no answer, a form entered twice.",
        "Categories are checked as well as numbers. One team is misspelt, one office is in the wrong "
        "country, and one form was entered twice. Seven answers of 98 or 99 on a scale of 1 to 5 are codes "
        "for no answer, and make one finding.",
        "Synthetic: nobody gave these answers.",
        Settings(),
        (
            Sight("A misspelt team", 120),
            Sight("Wrong country", 310),
            Sight("Entered twice", 351),
            Sight("A code for no answer", 41),
        ),
    ),
    Example(
        "figure1",
        "Three kinds of point",
        "A lone point, a micro-cluster and a large cluster, as in the paper's Fig. 1.",
        "Compare the three volume plots. The lone point lies above the band at every scale. A member of "
        "the micro-cluster looks ordinary until k = 30, where its 15th neighbour is in the large cluster "
        "and the volume jumps. An ordinary point follows the mean.",
        f"Generated after Fig. 1 of {_PAPER}.",
        _PLANTED,
        (
            Sight("Lone point", 415, ("x", "y")),
            Sight("Micro-cluster", 400, ("x", "y")),
            Sight("Ordinary point", 0, ("x", "y")),
        ),
    ),
    Example(
        "cancer",
        "Breast cancer",
        "30 measurements of cell nuclei; one row in ten is malignant.",
        "The diagnosis is not used for scoring, yet malignant rows gather at the top of the ranking. "
        "Compare shows how many each method finds. Unusual is not the same as malignant: some benign "
        "rows stand out too, and some malignant ones do not.",
        "Wolberg, Mangasarian, Street and Street, Breast Cancer Wisconsin (Diagnostic), UCI Machine Learning "
        f"Repository, CC BY 4.0, through scikit-learn. Sampled as in {_PAPER}.",
        Settings(roles={"Diagnosis": Role.KNOWN}),
        (Sight("A malignant row", 377), Sight("A typical benign row", 101)),
    ),
    Example(
        "ionosphere",
        "Ionosphere",
        "Radar returns in 34 columns; one in ten is a bad return.",
        "Good returns show structure in the ionosphere and resemble each other. Bad ones differ in many "
        "columns at once, each in its own way. The class is not used for scoring; Compare shows how many "
        "bad returns each method puts first.",
        "Sigillito, Wing, Hutton and Baker, Ionosphere, UCI Machine Learning Repository, CC BY 4.0. "
        f"Sampled as in {_PAPER}.",
        Settings(roles={"Class": Role.KNOWN}),
        (Sight("A bad return", 228), Sight("A good return", 177)),
    ),
    Example(
        "masking",
        "Masking and swamping",
        "How outliers fool the classical distance, and how a robust one sees through it.",
        "The clump pulls the mean towards itself and stretches the classical ellipse until it fits inside: "
        "it is masked. The tilted ellipse also leaves out a few ordinary rows: they are swamped. In the "
        "Mahalanobis plot, masked rows pass only the robust cutoff and swamped rows only the classical one.",
        f"Generated to show the two effects defined in {_SLIDES}.",
        _PLANTED,
        (Sight("A masked row", 160, ("x", "y")), Sight("A swamped row", 81, ("x", "y"))),
    ),
    Example(
        "clustered",
        "Clustered outliers",
        "Thirty outliers that belong together.",
        "Robust distance says only that thirty rows are far out. Distance against distance shows that they "
        "are close to each other and well apart from the majority, so they may share a cause. Then open "
        "“Scattered outliers”.",
        f"Generated after {_SLIDES}.",
        _PLANTED,
        (Sight("One of the cluster", 400, ("a", "b")), Sight("One of the majority", 1, ("a", "b"))),
    ),
    Example(
        "scattered",
        "Scattered outliers",
        "Thirty outliers, just as far out, each in its own direction.",
        "The robust distances are much like those of “Clustered outliers”. But distance against distance "
        "shows that the majority lies in the midst of these rows. They surround it and form no cluster, so "
        "nothing suggests one shared cause.",
        f"Generated after {_SLIDES}.",
        _PLANTED,
        (Sight("One of the scattered", 400), Sight("One of the majority", 1)),
    ),
    Example(
        "gaussian",
        "A bell curve",
        "120 values from a narrow bell curve and 5 from a wide one.",
        "The five planted values come from a curve five times as wide. Those that land far out are found. "
        "One that lands among the rest cannot be told from them by any method, which is why the paper's "
        "recall stays well below 1.",
        f"Generated after Table 1 of {_PAPER}.",
        _PLANTED,
        (Sight("Planted, far out", 120), Sight("Planted, hidden", 121)),
    ),
    Example(
        "columbus",
        "Columbus crime",
        "Crime, income and house values in 49 districts, for spatial outliers.",
        "Open Spatial. Crime is high in the centre and low at the edge, so most districts resemble their "
        "neighbours. A spatial outlier differs from the districts around it, even if its values are common "
        "in the city as a whole.",
        "Anselin, Spatial Econometrics: Methods and Models (1988), through R's spData, CC0.",
        Settings(roles={"X": Role.X, "Y": Role.Y}),
        (Sight("Unlike its neighbours", 6),),
    ),
)
EXAMPLES = {example.key: example for example in _ALL}
