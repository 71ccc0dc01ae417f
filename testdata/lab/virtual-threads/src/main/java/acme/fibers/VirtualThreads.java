package acme.fibers;

import lab.Task;
import lab.Threads;

final class VirtualThreads {
    private VirtualThreads() {}

    /** Starts PREFIX-1 to PREFIX-COUNT. */
    static void start(String prefix, int count, Task task) {
        Thread.Builder builder = Thread.ofVirtual().name(prefix + "-", 1);
        for (int started = 0; started < count; started++) {
            builder.start(Threads.job(task));
        }
    }
}
