package acme.waits;

import com.google.common.util.concurrent.ListeningExecutorService;
import com.google.common.util.concurrent.MoreExecutors;
import java.util.AbstractQueue;
import java.util.Collection;
import java.util.Iterator;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import kotlin.coroutines.CoroutineContext;
import kotlinx.coroutines.BuildersKt;
import kotlinx.coroutines.CoroutineDispatcher;
import kotlinx.coroutines.Dispatchers;
import lab.Lab;
import lab.Threads;

/** Requests wait for a subtask. Once broken, that needs the same two workers again, or a lock that the request has. */
final class Subtasks extends Obstacle {
    private final String kind;
    private final ReentrantLock ledger = new ReentrantLock();
    private final ExecutorService helpers;
    private final ListeningExecutorService listening;
    private CoroutineContext dispatcher;

    Subtasks(String kind, int millis, int workers) throws Exception {
        super(millis, workers);
        this.kind = kind;
        BlockingQueue<Runnable> queue = kind.equals("own-queue") ? new MeteredQueue() : new LinkedBlockingQueue<>();
        helpers = kind.equals("fork-join")
                ? new ForkJoinPool(2)
                : new ThreadPoolExecutor(2, 2, 0, TimeUnit.SECONDS, queue, Threads.named(kind + "-helper"));
        listening = MoreExecutors.listeningDecorator(helpers);
        if (kind.endsWith("coroutines")) {
            dispatcher = kind.equals("coroutines") ? Dispatchers.getDefault() : twoThreadsOfIo();
        }
    }

    /** From 1.9 on, the compiler does not see this overload. */
    private static CoroutineContext twoThreadsOfIo() throws Exception {
        return (CoroutineContext) CoroutineDispatcher.class.getMethod("limitedParallelism", int.class).invoke(Dispatchers.getIO(), 2);
    }

    @Override
    void pass() throws Exception {
        if (!broken) {
            await(this::work);
        } else if (kind.equals("fork-join") || kind.equals("termination")) {
            ledger.lock();
            await(this::post);
            ledger.unlock();
        } else {
            await(this::split);
        }
    }

    private Object work() {
        Lab.pause(millis);
        return "done";
    }

    private Object post() {
        ledger.lock();
        ledger.unlock();
        return "done";
    }

    private Object split() throws Exception {
        Lab.pause(300);
        await(this::work);
        return "done";
    }

    private void await(Callable<Object> task) throws Exception {
        switch (kind) {
            case "guava":
                listening.submit(task).get();
                break;
            case "coroutines":
            case "limited-coroutines":
                BuildersKt.runBlocking(dispatcher, (scope, continuation) -> call(task));
                break;
            case "latch":
                CountDownLatch finished = new CountDownLatch(1);
                helpers.execute(() -> {
                    call(task);
                    finished.countDown();
                });
                finished.await();
                break;
            case "termination":
                ExecutorService own = Executors.newSingleThreadExecutor();
                own.submit(task);
                own.shutdown();
                Lab.check(own.awaitTermination(Long.MAX_VALUE, TimeUnit.DAYS), "the subtask has not ended");
                break;
            default:
                helpers.submit(task).get();
        }
    }

    private static Object call(Callable<Object> task) {
        try {
            return task.call();
        } catch (Exception failure) {
            throw new IllegalStateException(failure);
        }
    }

    /** A queue class of the application's own. */
    private static final class MeteredQueue extends AbstractQueue<Runnable> implements BlockingQueue<Runnable> {
        private final BlockingQueue<Runnable> waiting = new LinkedBlockingQueue<>();

        @Override
        public boolean offer(Runnable task) {
            return waiting.offer(task);
        }

        @Override
        public boolean offer(Runnable task, long time, TimeUnit unit) {
            return offer(task);
        }

        @Override
        public void put(Runnable task) {
            offer(task);
        }

        @Override
        public Runnable take() throws InterruptedException {
            return waiting.take();
        }

        @Override
        public Runnable poll() {
            return waiting.poll();
        }

        @Override
        public Runnable poll(long time, TimeUnit unit) throws InterruptedException {
            return waiting.poll(time, unit);
        }

        @Override
        public Runnable peek() {
            return waiting.peek();
        }

        @Override
        public int remainingCapacity() {
            return waiting.remainingCapacity();
        }

        @Override
        public int drainTo(Collection<? super Runnable> into) {
            return waiting.drainTo(into);
        }

        @Override
        public int drainTo(Collection<? super Runnable> into, int most) {
            return waiting.drainTo(into, most);
        }

        @Override
        public Iterator<Runnable> iterator() {
            return waiting.iterator();
        }

        @Override
        public int size() {
            return waiting.size();
        }
    }
}
