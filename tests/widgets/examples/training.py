import steerlab as sl


def example(frame_seconds=0):
    images = sl.datasets.rotated_shapes(64, size=9, n_rotations=4, random_state=0).images
    model = sl.SteerRBM(1, 4, n_iter=15, sparsity=None)
    return sl.widgets.TrainingExplorer(model, images, frame_seconds=frame_seconds)


def train(explorer):
    explorer.controls["Train"].click()
    explorer.wait()


def pause(explorer):
    explorer.frame_seconds = 600
    explorer.controls["Train"].click()
    explorer.controls["Pause"].click()
    assert explorer.status.text.startswith("Paused")


OPERATE = {"Train": train, "Pause": pause}
