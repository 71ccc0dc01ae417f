"""Finds threads by where they are."""

from labkit.jvm import Jvm


def threads_in(jvm: Jvm, *frames: str) -> list[list[str]]:
    """For each frame, the sorted names of the threads that have it, all at one moment."""
    stacks = [stack for stack in jvm.jcmd("Thread.print").split("\n\n") if stack.startswith('"')]
    return [sorted(stack.split('"')[1] for stack in stacks if frame in stack) for frame in frames]
