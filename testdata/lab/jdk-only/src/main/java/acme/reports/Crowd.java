package acme.reports;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import lab.Lab;
import lab.Scenario;
import lab.Threads;
import lab.Truth;

/** Very many workers at a semaphore that has no permits. They come by as many ways as `stacks` says. */
public final class Crowd implements Scenario {
    private static final int DEPTH = 30;
    private final Semaphore permits = new Semaphore(0);

    @Override
    public void provoke() {
        int threads = Lab.number("threads");
        ExecutorService workers = Executors.newFixedThreadPool(threads, Threads.named("worker"));
        for (int task = 0; task < threads + 1; task++) {
            int way = task % Lab.number("stacks");
            workers.execute(() -> descend(DEPTH, way));
        }
        Lab.await("all workers wait", () -> permits.getQueueLength() == threads);
        Truth.verdict("workers-stalled");
        Truth.stuckIsDebatable();
    }

    private void descend(int depth, int way) {
        if (depth == 0) {
            permits.acquireUninterruptibly();
        } else if (way % 2 == 0) {
            descend(depth - 1, way / 2);
        } else {
            descend(depth - 1, (way - 1) / 2);
        }
    }
}
