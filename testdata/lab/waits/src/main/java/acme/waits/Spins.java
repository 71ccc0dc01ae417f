package acme.waits;

import java.util.regex.Pattern;

/** Work that waits for nothing, and stops coming to an end: a sum, a search for a pattern, or a loop that sleeps. */
final class Spins extends Obstacle {
    private static final Pattern FIELDS = Pattern.compile("(.*,){30}end");
    private static final String NO_MATCH = new String(new char[80]).replace('\0', ',');

    private final String name;
    private volatile double sum;

    Spins(String name, int millis, int workers) {
        super(millis, workers);
        this.name = name;
    }

    @Override
    void pass() throws InterruptedException {
        long deadline = System.nanoTime() + millis * 1_000_000L;
        while (broken || System.nanoTime() < deadline) {
            if (name.equals("sleep-loop")) {
                Thread.sleep(10);
            } else if (name.equals("pattern") && broken) {
                sum = FIELDS.matcher(NO_MATCH).matches() ? 1 : 0;
            } else {
                sum = Math.sqrt(sum + 1);
            }
        }
    }
}
