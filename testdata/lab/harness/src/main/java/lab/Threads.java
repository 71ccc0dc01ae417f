package lab;

import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;

/** Workers with unique names, since the truth knows threads by name. */
public final class Threads {
    private Threads() {}

    public static Thread start(String name, Task task) {
        Thread thread = new Thread(job(task), name);
        thread.start();
        return thread;
    }

    /** Starts PREFIX-1 to PREFIX-COUNT. */
    public static void start(String prefix, int count, Task task) {
        for (int number = 1; number <= count; number++) {
            start(prefix + "-" + number, task);
        }
    }

    /** Makes PREFIX-1, PREFIX-2 and so on, for an executor. */
    public static ThreadFactory named(String prefix) {
        AtomicInteger count = new AtomicInteger();
        return worker -> new Thread(worker, prefix + "-" + count.incrementAndGet());
    }

    /** Wraps a task so that the stack of the thread that runs it reaches the {@link Beans}. */
    public static Runnable job(Task task) {
        return new Job(task);
    }

    public static String currentName() {
        return Thread.currentThread().getName();
    }

    /** Returns once some frame of the thread is in a method of this name, and the thread is in this state. */
    public static void awaitIn(Thread thread, String method, Thread.State state) {
        Lab.await(thread.getName() + " is " + state + " in " + method, () -> thread.getState() == state
                && Arrays.stream(thread.getStackTrace()).anyMatch(frame -> frame.getMethodName().equals(method)));
    }

    private static final class Job implements Runnable {
        private final Map<String, Object> context = Beans.context();
        private final Task task;

        Job(Task task) {
            this.task = task;
        }

        @Override
        public void run() {
            try {
                task.run();
            } catch (Throwable error) {
                // An executor would hide the failure in a future.
                Thread.getDefaultUncaughtExceptionHandler().uncaughtException(Thread.currentThread(), error);
            }
            Lab.check(!context.isEmpty(), "the context is gone");
        }
    }
}
