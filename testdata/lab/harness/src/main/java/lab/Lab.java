package lab;

import java.io.IOException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** What a scenario needs from its surroundings: options, servers and timing. */
public final class Lab {
    /** The password of every server. No report may contain it. */
    public static final String PASSWORD = "hunter2-s3cret";

    public static final String HOST = "127.0.0.1";

    private static final long PATIENCE_SECONDS = 180;

    private Lab() {}

    /** An option of the recipe, or a property published by a service. */
    public static String option(String name) {
        String value = System.getProperty("lab." + name);
        if (value == null) {
            throw new IllegalArgumentException("no option named " + name);
        }
        return value;
    }

    public static int number(String name) {
        return Integer.parseInt(option(name));
    }

    public static boolean flag(String name) {
        return Boolean.parseBoolean(option(name));
    }

    /** Has a service carry out one of its actions, such as "redis.freeze". Only while provoking. */
    public static void request(String action) throws IOException {
        Recorder.say("request " + action);
        Recorder.listen();
    }

    /** Returns once the condition holds; fails the run if it never does. */
    public static void await(String what, BooleanSupplier condition) {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(PATIENCE_SECONDS);
        while (!condition.getAsBoolean()) {
            check(System.nanoTime() - deadline < 0, "gave up waiting until " + what);
            pause(20);
        }
    }

    /** Counts the latch down, then waits for everyone else to do so. */
    public static void meet(CountDownLatch everyone) {
        everyone.countDown();
        await("everyone has arrived", () -> everyone.getCount() == 0);
    }

    /** Sweeps up the litter of start-up, which a service that has run for a while would not have either. */
    public static void collectGarbage() {
        System.gc();
        pause(200); // For finalizers, which free more.
        System.gc();
    }

    public static void check(boolean condition, String otherwise) {
        if (!condition) {
            throw new IllegalStateException(otherwise);
        }
    }

    public static void pause(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException interrupted) {
            throw new IllegalStateException(interrupted);
        }
    }
}
