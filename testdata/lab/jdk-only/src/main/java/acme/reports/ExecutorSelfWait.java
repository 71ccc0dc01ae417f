package acme.reports;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import lab.Lab;
import lab.Scenario;
import lab.Threads;
import lab.Truth;

/** Every worker submits a part of its job to its own executor, and waits for it. */
public final class ExecutorSelfWait implements Scenario {
    private static final int WORKERS = 4;

    /** The queue has no bound, so the executor never grows to its maximum. */
    private final ThreadPoolExecutor executor = new ThreadPoolExecutor(
            WORKERS, 4 * WORKERS, 1, TimeUnit.MINUTES, new LinkedBlockingQueue<>(), Threads.named("report"));

    private final CountDownLatch allBusy = new CountDownLatch(WORKERS);

    @Override
    public void provoke() {
        for (int report = 0; report < WORKERS; report++) {
            executor.execute(Threads.job(this::buildReport));
        }
        Lab.await("every chapter is queued", () -> executor.getQueue().size() == WORKERS);
        Truth.verdict("deadlock");
        Truth.mentions("buildReport");
    }

    private void buildReport() throws Exception {
        Truth.stuck(Threads.currentName());
        Lab.meet(allBusy);
        executor.submit(() -> "a chapter").get();
    }
}
