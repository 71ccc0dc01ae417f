package acme.pools.async;

import acme.pools.AsyncPool;
import acme.pools.Counter;
import acme.pools.Peek;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.json.JsonObject;
import io.vertx.pgclient.PgConnectOptions;
import io.vertx.sqlclient.Pool;
import io.vertx.sqlclient.PoolOptions;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import lab.Lab;

/** The pool of Vert.x's SQL clients, in front of PostgreSQL. Since 4.1 it is built on the pool of Vert.x's core. */
public final class VertxSql extends AsyncPool {
    private static final String QUERY = "SELECT '" + Lab.PASSWORD + "'";

    private final Vertx vertx = Vertx.vertx(new VertxOptions().setEventLoopPoolSize(2));
    private final Pool pool;
    private final Object inner;
    private final boolean onCorePool;

    public VertxSql(String name) throws ReflectiveOperationException {
        super(name);
        PgConnectOptions server =
                PgConnectOptions.fromUri("postgresql://app:" + Lab.PASSWORD + "@" + endpoint("postgres") + "/postgres");
        // A version ignores the settings that it does not know. The time limit is in seconds.
        JsonObject settings = new JsonObject()
                .put("name", name + "-pool")
                .put("maxSize", CAPACITY)
                .put("connectionTimeout", HOUR_MILLIS / 1000);
        pool = Pool.pool(vertx, server, new PoolOptions(settings));
        inner = Peek.at(pool, "delegate?.get()?.pool.pool?");
        onCorePool = inner.getClass().getSimpleName().equals("SimpleConnectionPool");
        Counter all = Peek.counter(inner, "size");
        track(endpoint("postgres"), CAPACITY, () -> all.read() - lent(), this::lent);
    }

    private int lent() throws Exception {
        if (!onCorePool) {
            return Peek.counter(inner, "all").read() - Peek.counter(inner, "available").read();
        }
        int lent = 0;
        for (Object slot : (Object[]) Peek.at(inner, "slots")) {
            lent += slot == null ? 0 : Peek.counter(slot, "usage").read();
        }
        return lent;
    }

    @Override
    public boolean waitsForever() {
        return !onCorePool;
    }

    @Override
    protected CompletionStage<?> quick() {
        return pool.query(QUERY).execute().toCompletionStage();
    }

    @Override
    protected void slow() {
        execute(QUERY + ", pg_sleep(3600)");
    }

    @Override
    protected void leak() throws Exception {
        pool.getConnection()
                .compose(connection -> connection.query(QUERY).execute())
                .toCompletionStage()
                .toCompletableFuture()
                .get();
    }

    @Override
    protected void nested(CompletableFuture<Void> dry) {
        pool.withConnection(first -> first.query(QUERY)
                .execute()
                .compose(rows -> Future.fromCompletionStage(dry))
                .compose(ready -> execute(QUERY)));
    }

    private Future<?> execute(String sql) {
        return pool.withConnection(connection -> connection.query(sql).execute());
    }

    @Override
    protected int pending() throws Exception {
        return Peek.counter(inner, onCorePool ? "waiters()" : "waiters").read();
    }
}
