package acme.pools.jdbc;

import com.arjuna.ats.internal.jta.transaction.arjunacore.TransactionSynchronizationRegistryImple;
import io.agroal.narayana.NarayanaTransactionIntegration;
import jakarta.transaction.Transaction;
import jakarta.transaction.TransactionManager;
import java.sql.SQLException;
import lab.Task;

/** Agroal under Narayana, where each use is a transaction of its own, as with REQUIRES_NEW. */
public final class AgroalInTransactions extends Agroal {
    private static final TransactionManager MANAGER = com.arjuna.ats.jta.TransactionManager.transactionManager();

    public AgroalInTransactions(String name) throws SQLException {
        super(name, new NarayanaTransactionIntegration(MANAGER, new TransactionSynchronizationRegistryImple()));
    }

    /** The connection is closed at once, and stays lent until the transaction ends. */
    @Override
    public void use(Task meanwhile) throws Exception {
        Transaction outer = MANAGER.suspend();
        MANAGER.setTransactionTimeout(HOUR_MILLIS / 1000);
        MANAGER.begin();
        connection().close();
        meanwhile.run();
        ledger().returned();
        MANAGER.commit();
        if (outer != null) {
            MANAGER.resume(outer);
        }
    }

    /** A transaction that runs out of time gives its connection back. */
    @Override
    public boolean waitsForever() {
        return false;
    }
}
