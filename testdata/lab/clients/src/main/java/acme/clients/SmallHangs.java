package acme.clients;

import java.io.File;
import java.io.OutputStream;
import java.net.URI;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import lab.Lab;
import lab.Scenario;
import lab.Task;
import lab.Threads;
import lab.Traffic;
import org.apache.commons.pool2.impl.GenericObjectPool;

/** One hang in each method. With `mended`, each does what a report advises. */
public final class SmallHangs implements Scenario {
    private static final int WORKERS = 6;
    /** Long enough for all workers to be at the same step. */
    private static final int WORK_MILLIS = 200;
    private static final Map<Integer, Object> OPEN = new ConcurrentHashMap<>();

    private final boolean mended = Lab.flag("mended");
    private final GenericObjectPool<StringBuilder> pool = Parts.plainPool();
    private final GenericObjectPool<StringBuilder> otherPool = Parts.plainPool();
    private final ExecutorService workers = Executors.newFixedThreadPool(WORKERS, Threads.named("worker"));
    private final ExecutorService helpers = Executors.newCachedThreadPool(Threads.named("helper"));
    private final ReentrantLock lock = new ReentrantLock();
    private final ReentrantLock otherLock = new ReentrantLock();
    private final Semaphore bulkhead = new Semaphore(2);
    private final AtomicInteger requests = new AtomicInteger();

    @Override
    public void provoke() {
        pool.setMaxTotal(Lab.number("capacity"));
        pool.setMaxWait(Duration.ofMillis(Lab.number("max-wait")));
        Task request = Map.<String, Task>ofEntries(
                        Map.entry("second-borrow", this::borrowTwice),
                        Map.entry("two-pools", this::borrowFromBoth),
                        Map.entry("two-locks", this::lockBoth),
                        Map.entry("pool-and-lock", this::borrowAndLock),
                        Map.entry("pool-and-task", this::awaitABorrower),
                        Map.entry("own-executor", this::awaitOwnExecutor),
                        Map.entry("kept", this::keepInAMap),
                        Map.entry("sleep", this::retryLater),
                        Map.entry("lost-reply", this::awaitAReply),
                        Map.entry("lock-across-a-call", this::callUnderALock),
                        Map.entry("lost-permits", this::passTheBulkhead),
                        Map.entry("forgotten-lock", this::failUnderALock),
                        Map.entry("child-process", this::runAChild))
                .get(Lab.option("hang"));
        Traffic.start("client", 2 * WORKERS, () -> workers.submit(() -> Traffic.succeeds(request)).get());
    }

    private boolean isEveryOther() {
        return requests.incrementAndGet() % 2 == 0;
    }

    private static void with(GenericObjectPool<StringBuilder> pool, Task task) throws Exception {
        StringBuilder member = pool.borrowObject();
        try {
            Lab.pause(WORK_MILLIS);
            task.run();
        } finally {
            pool.returnObject(member);
        }
    }

    private static void with(ReentrantLock lock, Task task) throws Exception {
        lock.lock();
        try {
            Lab.pause(WORK_MILLIS / 4);
            task.run();
        } finally {
            lock.unlock();
        }
    }

    private void insideUnlessMended(Task next) throws Exception {
        with(pool, mended ? () -> {} : next);
        if (mended) {
            next.run();
        }
    }

    private void borrowTwice() throws Exception {
        insideUnlessMended(() -> pool.returnObject(pool.borrowObject()));
    }

    private void borrowFromBoth() throws Exception {
        boolean inOrder = mended || isEveryOther();
        with(inOrder ? pool : otherPool, () -> with(inOrder ? otherPool : pool, () -> {}));
    }

    private void lockBoth() throws Exception {
        boolean inOrder = mended || isEveryOther();
        with(inOrder ? lock : otherLock, () -> with(inOrder ? otherLock : lock, () -> {}));
    }

    private void borrowAndLock() throws Exception {
        if (mended || isEveryOther()) {
            with(pool, () -> with(lock, () -> {}));
        } else {
            with(lock, () -> with(pool, () -> {}));
        }
    }

    private void awaitABorrower() throws Exception {
        insideUnlessMended(() -> helpers.submit(Threads.job(() -> with(pool, () -> {}))).get());
    }

    private void awaitOwnExecutor() throws Exception {
        Lab.pause(WORK_MILLIS);
        (mended ? helpers : workers).submit(() -> {}).get();
    }

    private void keepInAMap() throws Exception {
        int id = requests.incrementAndGet();
        OPEN.put(id, pool.borrowObject());
        if (mended) {
            pool.returnObject((StringBuilder) OPEN.remove(id));
        }
    }

    private void retryLater() throws Exception {
        boolean mustRetry = requests.incrementAndGet() <= Parts.CAPACITY;
        insideUnlessMended(() -> Thread.sleep(mustRetry ? TimeUnit.HOURS.toMillis(1) : 0));
    }

    private void awaitAReply() throws Exception {
        with(pool, () -> new CompletableFuture<Void>().get(mended ? WORK_MILLIS : Long.MAX_VALUE, TimeUnit.MILLISECONDS));
    }

    private void callUnderALock() throws Exception {
        String path = requests.incrementAndGet() == 1 ? "/slow" : "/";
        Task call = () -> URI.create(Urls.web(path)).toURL().openStream().close();
        with(lock, mended ? () -> {} : call);
        if (mended) {
            call.run();
        }
    }

    private void passTheBulkhead() throws Exception {
        bulkhead.acquire();
        if (mended || isEveryOther()) {
            bulkhead.release();
        }
    }

    private void failUnderALock() {
        if (requests.incrementAndGet() == 1) {
            Executors.newSingleThreadExecutor(Threads.named("refresh")).execute(this::lockAndGiveUp);
            Lab.pause(WORK_MILLIS);
        }
        lock.lock();
        lock.unlock();
    }

    private void lockAndGiveUp() {
        lock.lock();
        if (mended) {
            lock.unlock();
        }
    }

    /** The child writes more than a pipe holds. */
    private void runAChild() throws Exception {
        with(pool, () -> {
            Process child = new ProcessBuilder("/usr/bin/head", "-c", "1000000").redirectInput(new File("/dev/zero")).start();
            if (mended) {
                child.getInputStream().transferTo(OutputStream.nullOutputStream());
            }
            child.waitFor();
        });
    }
}
