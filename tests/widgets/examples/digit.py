from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import steerlab as sl


def example():
    images, labels = (part[:64] for part in sl.datasets.digits())
    pipeline = make_pipeline(sl.RBM(16, n_iter=1, random_state=0), KNeighborsClassifier(1))
    return sl.widgets.DigitExplorer({"RBM": pipeline.fit(images, labels)}, images)
