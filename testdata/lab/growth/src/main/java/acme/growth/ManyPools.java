package acme.growth;

import com.mchange.v2.c3p0.ComboPooledDataSource;
import io.netty.resolver.DefaultAddressResolverGroup;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import lab.Beans;
import lab.Lab;
import lab.Threads;
import lab.Truth;
import org.apache.commons.pool.BasePoolableObjectFactory;
import org.apache.commons.pool.impl.GenericObjectPool;
import reactor.netty.http.client.HttpClient;
import reactor.netty.resources.ConnectionProvider;

/** A small pool for each tenant, and each of them hangs. */
final class ManyPools {
    private static final int CAPACITY = 2;

    private ManyPools() {}

    static void commonsPool(int pools) throws InterruptedException {
        for (int tenant = 0; tenant < pools; tenant++) {
            GenericObjectPool<Session> pool = Beans.put("pool" + tenant, new GenericObjectPool<>(new SessionFactory(), CAPACITY));
            borrowTwice(tenant, pool::borrowObject);
        }
    }

    /** c3p0 keeps a pool for each user. */
    static void c3p0(int pools) throws Exception {
        ComboPooledDataSource source = Beans.put("source", new ComboPooledDataSource());
        source.setJdbcUrl("jdbc:h2:mem:tenants");
        source.setMinPoolSize(CAPACITY);
        source.setInitialPoolSize(CAPACITY);
        source.setMaxPoolSize(CAPACITY);
        var admin = Beans.put("admin", java.sql.DriverManager.getConnection("jdbc:h2:mem:tenants").createStatement());
        for (int tenant = 0; tenant < pools; tenant++) {
            String user = "tenant" + tenant;
            admin.execute("create user " + user + " password '" + Lab.PASSWORD + "'");
            borrowTwice(tenant, () -> source.getConnection(user, Lab.PASSWORD));
        }
    }

    static void reactorNetty(int pools) throws IOException {
        ServerSocket silent = new ServerSocket(0, 4000, InetAddress.getLoopbackAddress());
        List<Object> accepted = Beans.put("accepted", new ArrayList<>());
        Threads.start("silent-server", () -> {
            while (true) {
                accepted.add(silent.accept());
            }
        });
        for (int tenant = 0; tenant < pools; tenant++) {
            ConnectionProvider provider = ConnectionProvider.builder("peer" + tenant)
                    .maxConnections(1)
                    .pendingAcquireTimeout(Duration.ofHours(1))
                    .build();
            HttpClient client = HttpClient.create(Beans.put("provider" + tenant, provider))
                    .resolver(DefaultAddressResolverGroup.INSTANCE);
            for (int request = 0; request < 3; request++) {
                client.get().uri("http://" + Lab.HOST + ":" + silent.getLocalPort()).response().subscribe();
            }
        }
        Lab.await("every pool has connected", () -> accepted.size() == pools);
        Truth.verdict("holder-blocked-on-io");
    }

    private static void borrowTwice(int tenant, Callable<Object> borrow) throws InterruptedException {
        CountDownLatch dry = new CountDownLatch(CAPACITY);
        for (int worker = 0; worker < CAPACITY; worker++) {
            Threads.start("job-" + (CAPACITY * tenant + worker), () -> {
                Object first = borrow.call();
                dry.countDown();
                dry.await();
                Lab.check(first != borrow.call(), "it was lent twice");
            });
        }
        dry.await();
    }

    private static final class SessionFactory extends BasePoolableObjectFactory<Session> {
        @Override
        public Session makeObject() {
            return new Session();
        }
    }
}
