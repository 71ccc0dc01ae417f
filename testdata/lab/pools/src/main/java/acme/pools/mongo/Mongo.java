package acme.pools.mongo;

import acme.pools.BlockingPool;
import acme.pools.Peek;
import com.mongodb.ConnectionString;
import com.mongodb.MongoClientSettings;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import java.lang.reflect.Method;
import java.util.Collections;
import lab.Lab;
import lab.Task;
import org.bson.Document;
import org.bson.codecs.configuration.CodecRegistries;

/**
 * MongoDB's synchronous driver. It never hands a connection to the application, so a holder is a thread that
 * decodes a reply, and a leak has to be made by taking a connection from the driver's internal pool.
 */
public final class Mongo extends BlockingPool<Object> {
    private static final String SERVER = "getCluster()?.delegate?.getCluster()?.server.get()?";

    private final MongoClient client;
    private final MongoCollection<Document> orders;
    private final Object pool;
    private final Events events = new Events();

    public Mongo(String name) throws ReflectiveOperationException {
        super(name);
        prepare(name);
        String uri = "mongodb://" + name + ":" + Lab.PASSWORD + "@" + endpoint("mongodb") + "/?authSource=shop"
                + "&maxPoolSize=" + CAPACITY
                + "&waitQueueTimeoutMS=" + HOUR_MILLIS + "&connectTimeoutMS=" + HOUR_MILLIS;
        client = MongoClients.create(MongoClientSettings.builder()
                .applyConnectionString(new ConnectionString(uri))
                .applyToConnectionPoolSettings(settings -> settings.addConnectionPoolListener(events.listener()))
                .build());
        orders = client.getDatabase("shop").getCollection(name);
        Lab.await("the server is known", () -> client.getClusterDescription().hasWritableServer());
        pool = Peek.at(client, SERVER + ".connectionPool");
        track(endpoint("mongodb"), CAPACITY, Peek.counter(pool, "pool.available"), events::checkedOut);
    }

    /** Creates this pool's user, and a document to find. */
    private static void prepare(String name) {
        try (MongoClient setup = MongoClients.create("mongodb://" + endpoint("mongodb"))) {
            Document user = new Document("createUser", name).append("pwd", Lab.PASSWORD);
            setup.getDatabase("shop").runCommand(user.append("roles", Collections.singletonList("read")));
            setup.getDatabase("shop").getCollection(name).insertOne(new Document("token", Lab.PASSWORD));
        }
    }

    @Override
    public boolean waitsForever() {
        return false;
    }

    @Override
    public void use(Task meanwhile) {
        ledger().asking();
        find(() -> {
            ledger().got();
            meanwhile.run();
            ledger().returned();
        });
    }

    /** The driver borrows inside a call that never returns, so the ledger is told beforehand. */
    @Override
    public void callSilentPeer() {
        ledger().got();
        orders.find(new Document("token", Lab.PASSWORD).append("$where", "sleep(" + HOUR_MILLIS + ")")).first();
    }

    /** Checked-out connections, plus those that are being opened or wait to be. */
    int permitsTaken() {
        return Peek.counter(pool, "pool.getInUseCount()").getAsInt();
    }

    void find(Task whileDecoding) {
        orders.withCodecRegistry(CodecRegistries.fromRegistries(
                        CodecRegistries.fromCodecs(new OrderCodec(whileDecoding)), orders.getCodecRegistry()))
                .find(new Document("token", Lab.PASSWORD), OrderCodec.Order.class)
                .first();
    }

    @Override
    protected Object borrow() throws ReflectiveOperationException {
        for (Method method : pool.getClass().getDeclaredMethods()) {
            if (method.getName().equals("get") && method.getParameterCount() == 1) {
                method.setAccessible(true);
                return method.invoke(pool, Peek.at(pool, "operationContextFactory.create()"));
            }
        }
        return Peek.at(pool, "get()");
    }

    @Override
    protected void giveBack(Object connection) throws ReflectiveOperationException {
        Peek.at(connection, "close()");
    }
}
