package acme.orders;

import java.util.ArrayList;
import java.util.List;

/** Who asked for a connection, and who got one. It keeps thread names only, so it adds no reference to the incident. */
final class Books {
    private static final List<String> HOLDERS = new ArrayList<>();
    private static final List<String> WAITERS = new ArrayList<>();
    private static int unheld;

    private Books() {}

    static synchronized void asking() {
        WAITERS.add(thread());
    }

    static synchronized void got() {
        WAITERS.remove(thread());
        HOLDERS.add(thread());
    }

    static synchronized void returned() {
        HOLDERS.remove(thread());
    }

    /** This thread dropped a connection that stays lent. */
    static synchronized void letGo() {
        returned();
        unheld++;
    }

    static synchronized String asJson() {
        return "{\"unheld\": " + unheld + ", \"holders\": " + quoted(HOLDERS) + ", \"waiters\": " + quoted(WAITERS) + "}";
    }

    private static String quoted(List<String> names) {
        return names.isEmpty() ? "[]" : "[\"" + String.join("\", \"", names) + "\"]";
    }

    private static String thread() {
        return Thread.currentThread().getName();
    }
}
