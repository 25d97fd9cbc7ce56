"""How a model shows itself in a notebook."""

from typing import Any

from sklearn import get_config
from sklearn.exceptions import NotFittedError
from sklearn.utils import estimator_html_repr


class ShownWithFilters:
    """A fitted model shows a summary. Unfitted, or in a pipeline, it has scikit-learn's diagram."""

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        if get_config()["display"] != "diagram":
            return {"text/plain": repr(self)}
        return {"text/plain": repr(self), "text/html": self._repr_html_inner()}

    def _repr_html_inner(self: Any) -> str:
        try:
            self._require_fitted()
        except NotFittedError:
            return estimator_html_repr(self)
        from ..plot.summary import summary_html  # only now is matplotlib worth importing

        return summary_html(self)
