package lab;

import java.util.Collections;
import java.util.concurrent.atomic.AtomicInteger;

/** Clients that ask again and again. The record says how many of their requests end after the dump. */
public final class Traffic {
    private static final int WATCH_MILLIS = 4000;
    private static final AtomicInteger DONE = new AtomicInteger();

    private Traffic() {}

    /** A request that throws is not counted. */
    public static void start(String name, int clients, Task request) {
        Threads.start(name, clients, () -> {
            while (!Thread.interrupted()) {
                if (succeeds(request)) {
                    DONE.incrementAndGet();
                }
                Lab.pause(50);
            }
        });
        Truth.moving();
        Truth.stuckIsDebatable();
        Truth.afterwards(() -> {
            int before = DONE.get();
            for (int waited = 0; waited < WATCH_MILLIS && DONE.get() - before < clients; waited += 50) {
                Lab.pause(50);
            }
            return Collections.singletonMap("done_after", DONE.get() - before);
        });
    }

    public static boolean succeeds(Task request) {
        try {
            request.run();
            return true;
        } catch (Exception failure) {
            return false;
        }
    }
}
