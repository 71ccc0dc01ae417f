package acme.clients;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import lab.Beans;
import lab.Lab;
import lab.Scenario;
import lab.Task;
import lab.Threads;
import lab.Traffic;
import org.apache.hc.client5.http.classic.methods.HttpGet;
import org.apache.hc.client5.http.impl.classic.CloseableHttpClient;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManager;
import org.apache.hc.core5.http.io.entity.EntityUtils;

/** Every response is closed, but impatient callers cancel their tasks. An interrupt can meet a lease on its way. */
public final class InterruptedLeases implements Scenario {
    private static final int WORKERS = 16;
    private static final int ROUNDS = 200;
    private static final int MOST_BATCHES = 40;

    @Override
    public void provoke() {
        PoolingHttpClientConnectionManager pool = new PoolingHttpClientConnectionManager();
        pool.setDefaultMaxPerRoute(Parts.CAPACITY);
        CloseableHttpClient client = Beans.put("client", HttpClients.custom().setConnectionManager(pool).build());
        Task quote = () -> client.execute(new HttpGet(Urls.web("/")), answer -> EntityUtils.toString(answer.getEntity()));
        ExecutorService workers = Executors.newFixedThreadPool(WORKERS, Threads.named("quote"));
        for (int batch = 0; batch < MOST_BATCHES && pool.getTotalStats().getLeased() < Parts.CAPACITY; batch++) {
            for (int round = 0; round < ROUNDS; round++) {
                askAndGiveUp(workers, quote);
            }
            Lab.pause(500);
        }
        askAndGiveUp(workers, quote);
        Traffic.start("worker", 2, quote);
    }

    private static void askAndGiveUp(ExecutorService workers, Task quote) {
        List<Future<?>> tasks = new ArrayList<>();
        for (int task = 0; task < 2 * WORKERS; task++) {
            tasks.add(workers.submit(() -> Traffic.succeeds(quote)));
        }
        LockSupport.parkNanos(ThreadLocalRandom.current().nextInt(3_000_000));
        tasks.forEach(task -> task.cancel(Lab.flag("interrupts")));
    }
}
