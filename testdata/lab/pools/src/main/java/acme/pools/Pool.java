package acme.pools;

import lab.Beans;
import lab.Lab;
import lab.Ledger;
import lab.Truth;

/** One pool of some library, with its ledger. An adapter has a public constructor that takes the pool's name. */
public abstract class Pool {
    public static final int CAPACITY = 4;

    /** Every time limit is this long, so that a hang holds still while it is dumped. */
    public static final int HOUR_MILLIS = 3_600_000;

    public final String name;
    private Ledger ledger;

    protected Pool(String name) {
        this.name = name;
    }

    /** Opens an adapter, such as "jdbc.Hikari", and makes it a bean. */
    public static Pool open(String adapter, String name) throws ReflectiveOperationException {
        Class<? extends Pool> type = Class.forName("acme.pools." + adapter).asSubclass(Pool.class);
        return Beans.put(name, type.getConstructor(String.class).newInstance(name));
    }

    /** Opens the ledger, which checks itself against the library's own counters. */
    protected final Ledger track(String endpoint, int capacity, Counter idle, Counter borrowed) {
        ledger = Truth.pool(endpoint, capacity, idle, borrowed);
        return ledger;
    }

    public final Ledger ledger() {
        return ledger;
    }

    /** The name given to the library, if it takes one. Reports should show it. */
    public String title() {
        return null;
    }

    /** Whether neither a time limit nor reclaiming ever ends a wait. */
    public boolean waitsForever() {
        return true;
    }

    /** Where a service of the recipe listens. */
    public static String endpoint(String service) {
        return Lab.HOST + ":" + Lab.number(service + ".port");
    }
}
