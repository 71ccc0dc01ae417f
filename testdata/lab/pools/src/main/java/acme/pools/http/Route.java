package acme.pools.http;

import acme.pools.BlockingPool;
import java.lang.reflect.Field;
import lab.Lab;

/** One route of an HTTP client. A response keeps its connection until its body has been read. */
abstract class Route<R> extends BlockingPool<R> {
    static final String AUTHORIZATION = "Bearer " + Lab.PASSWORD;
    static final int ROOMY_TOTAL = 20;

    /** Below the limit of a route, so that only the total can make anyone wait. */
    static final int TIGHT_TOTAL = CAPACITY - 1;

    final int port;
    final String uri;

    Route(String name, String server) {
        super(name);
        port = Lab.number(server + ".port");
        uri = "http://" + endpoint(server) + "/accounts/" + Lab.PASSWORD + "?token=" + Lab.PASSWORD;
    }

    /** Gives the library an empty list of public suffixes, since the real one would double the dump. */
    static void preset(Class<?> loader, Object matcher) {
        try {
            Field instance = loader.getDeclaredField("DEFAULT_INSTANCE");
            instance.setAccessible(true);
            instance.set(null, matcher);
        } catch (ReflectiveOperationException error) {
            throw new IllegalStateException(error);
        }
    }

    abstract int total();

    @Override
    public final int room() {
        return Math.min(CAPACITY, total());
    }
}
