package acme.reports;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import lab.Scenario;
import lab.Threads;
import lab.Truth;

/** An idle program that has no connection pool at all. */
public final class NoPool implements Scenario {
    private final ExecutorService workers = Executors.newFixedThreadPool(2, Threads.named("worker"));

    @Override
    public void provoke() throws Exception {
        workers.submit(() -> "first report").get();
        workers.submit(() -> "second report").get();
        Truth.verdict("healthy");
    }
}
