package acme.pools.async;

import acme.pools.AsyncPool;
import io.r2dbc.pool.ConnectionPool;
import io.r2dbc.pool.ConnectionPoolConfiguration;
import io.r2dbc.pool.PoolMetrics;
import io.r2dbc.spi.Connection;
import io.r2dbc.spi.ConnectionFactories;
import io.r2dbc.spi.Result;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import lab.Lab;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** r2dbc-pool, which is reactor-pool, in front of PostgreSQL. */
public final class R2dbc extends AsyncPool {
    private static final String QUERY = "SELECT '" + Lab.PASSWORD + "'";

    private final ConnectionPool pool;
    private final PoolMetrics metrics;

    public R2dbc(String name) {
        super(name);
        String url = "r2dbc:postgresql://app:" + Lab.PASSWORD + "@" + endpoint("postgres") + "/postgres";
        pool = new ConnectionPool(ConnectionPoolConfiguration.builder(ConnectionFactories.get(url))
                .name(name + "-pool")
                .initialSize(1)
                .maxSize(CAPACITY)
                .build());
        metrics = pool.getMetrics().orElseThrow(IllegalStateException::new);
        track(endpoint("postgres"), CAPACITY, metrics::idleSize, metrics::acquiredSize);
    }

    @Override
    protected CompletionStage<?> quick() {
        return execute(QUERY);
    }

    @Override
    protected void slow() {
        execute(QUERY + ", pg_sleep(3600)");
    }

    @Override
    protected void leak() {
        pool.create().block();
    }

    @Override
    protected void nested(CompletableFuture<Void> dry) {
        withConnection(first -> run(first, QUERY)
                        .then(Mono.fromFuture(dry))
                        .then(withConnection(second -> run(second, QUERY))))
                .subscribe();
    }

    private CompletionStage<Void> execute(String sql) {
        return withConnection(connection -> run(connection, sql)).toFuture();
    }

    private Mono<Void> withConnection(Function<Connection, Mono<Void>> work) {
        return Flux.usingWhen(pool.create(), work, Connection::close).then();
    }

    private static Mono<Void> run(Connection connection, String sql) {
        return Flux.from(connection.createStatement(sql).execute()).flatMap(Result::getRowsUpdated).then();
    }

    @Override
    protected int pending() {
        return metrics.pendingAcquireSize();
    }
}
