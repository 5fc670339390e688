"""Workers that do their work at once, in this process."""

from concurrent.futures import Future

from evolvarium.experiments.workers import Lost, Workers


class Inline(Workers):
    def __init__(self, losses=0):
        self.losses, self.groups, self.segments = losses, [], []

    def capacity(self):
        return 1

    def start(self, work, segments):
        self.groups.append(len(segments))
        self.segments += segments
        future = Future()
        future.set_result(Lost("No GPU.") if len(self.groups) <= self.losses else work(segments))
        return future

    def collect(self, future):
        return future.result()

    def close(self):
        pass
